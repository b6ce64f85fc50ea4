// Random programs of tasks, blocking waits, channels, semaphores, races and timeouts, on real pools.
//
// Each must end. Every item that was sent must be received once, in order, or still be in its channel, and
// the permits must add up. A seed fixes the program, though not how its threads interleave.
#include "support/stress.hpp"
#include "support/support.hpp"

#include <algorithm>
#include <atomic>
#include <deque>
#include <optional>
#include <random>
#include <vector>

namespace {
namespace random_programs {

using namespace std::chrono_literals;

struct item {
    unsigned producer;
    unsigned number;
    auto operator<=>(const item&) const = default;
};

/// An item, and the channel that it went through. Each task keeps its own list of these.
struct passage {
    unsigned channel;
    item what;
    auto operator<=>(const passage&) const = default;
};

/// One task's choices and records.
struct actor {
    explicit actor(unsigned seed) : random(seed) {}

    unsigned below(std::size_t count) { return static_cast<unsigned>(random() % count); }
    std::chrono::microseconds moment() { return std::chrono::microseconds(below(3) == 0 ? 0 : below(200)); }

    std::mt19937 random;
    std::vector<passage> passages;
};

using step = ex::any_sender<ex::set_value_t(), test::exception_signature, test::stopped_signature>;

class program {
public:
    program(unsigned seed, unsigned threads) : author_(seed), pool_(threads) {
        for (unsigned count = 1 + author_.below(3); count != 0; --count)
            channels_.emplace_back(author_.below(4));
        for (const unsigned permits : permits_) gates_.emplace_back(permits);
    }

    /// What went wrong, or nothing.
    std::string run() {
        const unsigned producers = 1 + author_.below(4), consumers = 1 + author_.below(4);
        std::vector<step> writers, others;
        for (unsigned id = 0; id < producers; ++id)
            writers.push_back(placed(produce(add_actor(senders_), id)));
        for (unsigned id = 0; id < consumers; ++id) others.push_back(placed(consume(add_actor(receivers_))));
        for (unsigned id = author_.below(4); id != 0; --id)
            others.push_back(placed(use_permits(add_actor(users_))));
        const auto close = [this] {
            for (auto& channel : channels_) channel.close();
        };
        others.emplace_back(ex::when_all_range(std::move(writers)) | ex::finally(close));

        const auto cut_short = author_.below(4) == 0 ? author_.moment() * 10 : std::chrono::microseconds(1h);
        const bool has_ended =
            ex::sync_wait(ex::when_all_range(std::move(others)) | ex::stop_when(ex::sleep_for(cut_short)))
                .has_value();
        if (!has_ended && cut_short == 1h) return "it was stopped, though nobody asked";
        return check(has_ended);
    }

private:
    actor& add_actor(std::deque<actor>& cast) { return cast.emplace_back(author_.below(1U << 30U)); }

    /// Most tasks live on the pool, and the rest on the main thread.
    step placed(ex::task<> task) {
        if (author_.below(5) == 0) return task;
        return ex::starts_on(pool_.get_scheduler(), std::move(task));
    }

    /// Makes a call in one of many ways, some of which give up on it.
    ex::task<> somehow(actor& self, step call) {
        const auto token = co_await ex::read_env(ex::get_stop_token);
        const auto moment = self.moment();
        try {
            switch (self.below(9)) {
                case 0: co_await (std::move(call) | ex::timeout(moment)); break;
                case 1: co_await ex::when_any(std::move(call), ex::sleep_for(moment)); break;
                case 2: co_await ex::when_any(ex::schedule(pool_.get_scheduler()), std::move(call)); break;
                case 3: co_await ex::on(pool_.get_scheduler(), std::move(call)); break;
                case 4: co_await poll_until_timed_out(moment); break;
                case 5:
                    // Blocking the main thread halts its other tasks, so there the wait has a time limit.
                    if (pool_.get_scheduler().running_in_this_thread()) {
                        ex::sync_wait(std::move(call), token);
                    } else {
                        ex::sync_wait(std::move(call) | ex::timeout(moment), token);
                    }
                    break;
                default: co_await std::move(call);
            }
        } catch (const ex::timeout_error&) {  // NOLINT(bugprone-empty-catch): the caller tries again
        }
        if (token.stop_requested()) co_await ex::just_stopped();
    }

    static step poll_until_timed_out(std::chrono::microseconds limit) {
        return ex::read_env(ex::get_stop_token) | ex::let_value([](auto token) {
                   test::wait_until([&] { return token.stop_requested(); });
                   return ex::just_stopped();
               }) |
               ex::timeout(limit);
    }

    /// One call, or a select of two or three. Results are recorded after the race, as a user would see them.
    template <class Make, class Record>
    step select(actor& self, Make make, Record record) {
        const auto any = [&] { return make(self.below(channels_.size())); };
        const auto recorded = ex::then(record);
        switch (self.below(4)) {
            case 0: return ex::when_any(any(), any()) | recorded;
            case 1:
                return ex::when_any(any(), ex::when_any(any() | ex::timeout(self.moment()), any())) |
                       recorded;
            default: return any() | recorded;
        }
    }

    ex::task<> produce(actor& self, unsigned id) {
        for (const unsigned count = self.below(30); self.passages.size() < count;) {
            const item next{id, static_cast<unsigned>(self.passages.size())};
            step call = select(
                self, [&](unsigned to) { return channels_[to].send(next) | ex::then([to] { return to; }); },
                [&self, next](unsigned to) { self.passages.push_back({to, next}); });
            co_await somehow(self, std::move(call));
        }
    }

    ex::task<> consume(actor& self) {
        // A select over all the channels, so that no producer is left waiting on one that nobody reads.
        for (bool is_open = true; is_open;) {
            using found = std::pair<unsigned, std::optional<item>>;
            const auto read = [&](std::size_t position) {
                const auto from = static_cast<unsigned>(position % channels_.size());
                return channels_[from].next() |
                       ex::then([from](std::optional<item> got) { return found(from, got); });
            };
            const unsigned first = self.below(channels_.size());
            step call = ex::when_any(read(first), ex::when_any(read(first + 1), read(first + 2))) |
                        ex::then([&](found result) {
                            if (result.second) self.passages.push_back({result.first, *result.second});
                            is_open = result.second.has_value();
                        });
            co_await somehow(self, std::move(call));
        }
    }

    ex::task<> use_permits(actor& self) {
        for (unsigned round = self.below(15); round != 0; --round) {
            const unsigned which = self.below(2);
            const auto hold = [this, which, pause = self.moment()](ex::semaphore::permit& /*permit*/,
                                                                   auto&...) {
                if (++in_use_[which] > permits_[which]) was_overdrawn_ = true;
                return ex::sleep_for(pause) | ex::finally([this, which] { --in_use_[which]; });
            };
            auto one = gates_[which].acquire(), other = gates_[1 - which].acquire();
            // Taking both can deadlock, so that has a time limit.
            step call =
                self.below(2) == 0
                    ? step(one | ex::let_value(hold))
                    : step(ex::when_all(one, other) | ex::let_value(hold) | ex::timeout(self.moment()));
            co_await somehow(self, std::move(call));
        }
    }

    std::string check(bool has_ended) {
        // What is left counts as read last of all, by the first consumer.
        for (unsigned from = 0; from < channels_.size(); ++from) {
            while (const auto left = std::get<0>(ex::sync_wait(channels_[from].next()).value())) {
                receivers_.front().passages.push_back({from, *left});
            }
        }
        std::vector<passage> sent, received;
        for (const actor& each : senders_)
            sent.insert(sent.end(), each.passages.begin(), each.passages.end());
        for (actor& each : receivers_) {
            const auto by_route = [](const passage& a, const passage& b) {
                return std::pair(a.channel, a.what.producer) < std::pair(b.channel, b.what.producer);
            };
            std::stable_sort(each.passages.begin(), each.passages.end(), by_route);
            if (!std::is_sorted(each.passages.begin(), each.passages.end())) return "items came out of order";
            received.insert(received.end(), each.passages.begin(), each.passages.end());
        }
        std::sort(sent.begin(), sent.end());
        std::sort(received.begin(), received.end());
        if (sent != received)
            return has_ended ? "sent and received differ" : "a stop lost or repeated an item";
        if (was_overdrawn_) return "more permits were held than there are";
        if (gates_[0].available() != permits_[0] || gates_[1].available() != permits_[1])
            return "a permit is lost";
        return "";
    }

    actor author_;
    unsigned permits_[2] = {1, 1 + author_.below(3)};
    std::atomic<unsigned> in_use_[2] = {};
    std::atomic<bool> was_overdrawn_{false};
    std::deque<ex::channel<item>> channels_;
    std::deque<ex::semaphore> gates_;
    std::deque<actor> senders_, receivers_, users_;
    ex::thread_pool pool_;
};

TEST_CASE("random programs end, and lose no item and no permit", "[stress][random_programs]") {
    const unsigned first_seed = test::first_seed();
    const unsigned threads = GENERATE(1U, 2U, 8U);
    test::repeatedly([&](unsigned round) {
        INFO("EX_STRESS_SEED=" << first_seed + round << ", on " << threads << " threads");
        const std::string fault = program(first_seed + round, threads).run();
        INFO(fault);
        REQUIRE(fault.empty());
    });
}

}  // namespace random_programs
}  // namespace
