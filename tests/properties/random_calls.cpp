// Random calls on the extras, compared with a model of each, or checked for what each promises.
#include "support/support.hpp"
#include "support/virtual_time.hpp"

#include <ex/extras.hpp>

#include <algorithm>
#include <chrono>
#include <deque>
#include <list>
#include <map>
#include <numeric>
#include <optional>
#include <random>
#include <string>
#include <vector>

namespace {
namespace random_calls_test {

using std::chrono::milliseconds;

constexpr unsigned seeds = 300;

/// The draws use only the engine, whose output the standard fixes.
struct dice {
    explicit dice(unsigned seed) : random(seed) {}
    int below(std::size_t count) { return static_cast<int>(random() % count); }
    std::mt19937 random;
};

/// A call that has been started, and the result that the model expects of it by now.
struct call {
    ex::inplace_stop_source source;
    std::optional<test::operation> op;
    std::string expected = "pending";
};

/// Calls, and the lines in which the model has them wait.
class calls {
public:
    using line = std::list<call*>;

    template <class Sender>
    call& start(Sender sender, line& waiting) {
        call& added = all_.emplace_back();
        added.op.emplace(std::move(sender), test::stop_env(added.source)).start();
        return *waiting.emplace_back(&added);
    }

    static void serve_first(line& waiting, std::string result) {
        waiting.front()->expected = std::move(result);
        waiting.pop_front();
    }

    /// Cancels a call at random. If it is not waiting, that must change nothing.
    template <class... Lines>
    void cancel(dice& roll, Lines&... waiting) {
        if (all_.empty()) return;
        call& chosen = all_[static_cast<std::size_t>(roll.below(all_.size()))];
        if ((waiting.remove(&chosen) + ...) != 0) chosen.expected = "stopped";
        chosen.source.request_stop();
    }

    bool are_as_expected() const {
        return std::ranges::all_of(all_, [](const call& each) { return each.op->result() == each.expected; });
    }

    ~calls() {
        for (call& each : all_) each.source.request_stop();
    }

private:
    std::deque<call> all_;
};

TEST_CASE("random calls on an event and a mutex do what the model says", "[properties]") {
    for (unsigned seed = 0; seed < seeds; ++seed) {
        dice roll(seed);
        ex::event ready;
        ex::mutex lock;
        std::deque<ex::mutex::guard> guards;
        calls made;
        calls::line waiting, locking;
        bool is_set = false, is_locked = false;
        const auto keep = ex::then([&](ex::mutex::guard guard) { guards.push_back(std::move(guard)); });
        for (int step = 0; step < 40; ++step) {
            switch (roll.below(6)) {
                case 0: made.start(ready.wait(), waiting); break;
                case 1: (is_set = !is_set) ? ready.set() : ready.reset(); break;
                case 2:
                case 3: made.start(lock.lock() | keep, locking); break;
                case 4:
                    if (std::exchange(is_locked, false)) guards.back().unlock();
                    break;
                default: made.cancel(roll, waiting, locking);
            }
            while (is_set && !waiting.empty()) calls::serve_first(waiting, "value()");
            if (!locking.empty() && !std::exchange(is_locked, true)) calls::serve_first(locking, "value()");
            INFO("seed " << seed << ", step " << step);
            REQUIRE(made.are_as_expected());
        }
    }
}

TEST_CASE("random calls on a broadcast do what the model says", "[properties]") {
    for (unsigned seed = 0; seed < seeds; ++seed) {
        dice roll(seed);
        const auto capacity = 1 + static_cast<std::size_t>(roll.below(3));
        ex::broadcast<int> news{capacity};
        struct listener {
            std::optional<ex::broadcast<int>::subscription> own;
            std::deque<int> unread;
            calls::line reading;
        } listeners[2];
        calls made;
        calls::line sending;
        std::map<const call*, int> items;
        for (int step = 0; step < 60; ++step) {
            listener& chosen = listeners[roll.below(2)];
            const int action = roll.below(8);
            if (action < 3) {
                items[&made.start(news.send(step), sending)] = step;
            } else if (action == 3) {
                made.cancel(roll, sending, listeners[0].reading, listeners[1].reading);
            } else if (!chosen.own) {
                chosen.own = news.subscribe();
            } else if (action == 4 && chosen.reading.empty()) {
                chosen.own.reset();
                chosen.unread.clear();
            } else {
                made.start(chosen.own->next(), chosen.reading);
            }
            for (;;) {
                for (listener& each : listeners) {
                    for (; !each.reading.empty() && !each.unread.empty(); each.unread.pop_front()) {
                        calls::serve_first(each.reading,
                                           "value(" + std::to_string(each.unread.front()) + ')');
                    }
                }
                if (sending.empty() ||
                    std::max(listeners[0].unread.size(), listeners[1].unread.size()) == capacity)
                    break;
                for (listener& each : listeners) {
                    if (each.own) each.unread.push_back(items.at(sending.front()));
                }
                calls::serve_first(sending, "value()");
            }
            INFO("seed " << seed << ", step " << step);
            REQUIRE(made.are_as_expected());
        }
    }
}

TEST_CASE("shared work ends on time unless all its waiters have given up by then", "[properties]") {
    for (unsigned seed = 0; seed < seeds; ++seed) {
        dice roll(seed);
        ex::test_context context;
        int runs = 0;
        const auto work = [&]() -> ex::task<> {
            ++runs;
            for (int part = 0; part < 5; ++part) co_await ex::sleep_for(milliseconds(10));
        };
        const ex::shared_task<> shared = ex::share(work());
        std::vector<int> patience(static_cast<std::size_t>(1 + roll.below(4)));
        for (int& each : patience) each = 1 + 2 * roll.below(35);

        bool is_right = true;
        const auto wait = [&](int limit) -> ex::task<> {
            const auto outcome = co_await ex::stopped_as_optional(
                ex::stop_when(shared | ex::then([] { return 0; }), ex::sleep_for(milliseconds(limit))));
            is_right = is_right && outcome.has_value() == (limit > 50) &&
                       context.now().time_since_epoch() == milliseconds(std::min(limit, 50));
        };
        test::run_untraced(context, ex::for_each(patience, 9, wait));
        INFO("seed " << seed);
        REQUIRE((is_right && runs == 1));
        if (std::ranges::max(patience) > 50) {
            REQUIRE(ex::sync_wait(shared));
        } else {
            REQUIRE_THROWS_AS(ex::sync_wait(shared), ex::stopped_error);
        }
    }
}

TEST_CASE("a rate limiter grants each call as early as its rate and burst allow", "[properties]") {
    for (unsigned seed = 0; seed < seeds; ++seed) {
        dice roll(seed);
        const int spacing = 1 + roll.below(9), burst = 1 + roll.below(3);
        ex::rate_limiter limiter{1, milliseconds(spacing), burst};
        std::vector<int> arrivals(12), expected, granted;
        for (int& each : arrivals) each = roll.below(80);
        std::ranges::sort(arrivals);
        for (int time : arrivals) {
            // Of any `count` calls in a row, the last is at least `count - burst` spacings after the first.
            int count = static_cast<int>(expected.size()) + 1;
            for (const int earlier : expected) time = std::max(time, earlier + (count-- - burst) * spacing);
            expected.push_back(time);
        }

        ex::test_context context;
        const auto enter = [&](int arrival) -> ex::task<> {
            co_await ex::sleep_for(milliseconds(arrival));
            co_await limiter.acquire();
            granted.push_back(static_cast<int>(context.now().time_since_epoch() / milliseconds(1)));
        };
        test::run_untraced(context, ex::for_each(arrivals, 99, enter));
        INFO("seed " << seed);
        REQUIRE(granted == expected);
    }
}

ex::generator<int> now_and_then(dice& roll, int first, int count) {
    for (int item = first; item < first + count; ++item) {
        if (roll.below(2) == 0) co_await ex::sleep_for(milliseconds(roll.below(20)));
        co_yield item;
    }
}

TEST_CASE("merge, concurrent_transform and batch keep every item, the order and their limits",
          "[properties]") {
    for (unsigned seed = 0; seed < seeds; ++seed) {
        dice roll(seed);
        const int lows = roll.below(15), highs = roll.below(15), limit = 1 + roll.below(4),
                  size = 1 + roll.below(4);
        int running = 0, most_running = 0;
        std::vector<int> begun;
        const auto work = [&](int item) -> ex::task<int> {
            begun.push_back(item);
            most_running = std::max(most_running, ++running);
            co_await ex::sleep_for(milliseconds(roll.below(30)));
            --running;
            co_return co_await ex::blocking([item] { return item; });
        };
        const auto all = ex::with_scope([&](ex::nursery& scope) {
            return ex::merge(scope, now_and_then(roll, 0, lows), now_and_then(roll, 100, highs)) |
                   ex::concurrent_transform(scope, limit, work) |
                   ex::batch(scope, size, milliseconds(roll.below(25))) | ex::collect();
        });
        ex::test_context context;
        std::vector<int> items;
        INFO("seed " << seed);
        const auto [groups] = test::run_untraced(context, all).value();
        for (const std::vector<int>& group : groups) {
            REQUIRE((!group.empty() && std::ssize(group) <= size));
            items.insert(items.end(), group.begin(), group.end());
        }
        REQUIRE((items == begun && std::ssize(items) == lows + highs && most_running <= limit));
        std::ranges::stable_partition(items, [](int item) { return item < 100; });
        REQUIRE(std::ranges::adjacent_find(items, std::greater_equal()) == items.end());
    }
}

TEST_CASE("the parallel algorithms agree with the serial ones", "[properties]") {
    ex::thread_pool pool{3};
    // Keeping the first that is not zero is associative, and not commutative.
    const auto first_set = [](int a, int b) { return a != 0 ? a : b; };
    for (unsigned seed = 0; seed < seeds; ++seed) {
        dice roll(seed);
        std::vector<int> numbers(static_cast<std::size_t>(roll.below(seed % 4 == 0 ? 1500 : 40)));
        const auto spread = 1 + static_cast<std::size_t>(roll.below(200));
        for (int& each : numbers) each = roll.below(spread);
        std::vector<int> expected(numbers.size()), got(numbers.size());
        std::partial_sum(numbers.begin(), numbers.end(), expected.begin());

        INFO("seed " << seed);
        const auto workers = pool.get_scheduler();
        REQUIRE(ex::sync_wait(ex::when_all(ex::inclusive_scan(workers, numbers, got),
                                           ex::reduce(workers, numbers, 0, first_set))) ==
                std::tuple(std::accumulate(numbers.begin(), numbers.end(), 0, first_set)));
        REQUIRE(got == expected);
        expected = numbers;
        std::ranges::sort(expected);
        ex::sync_wait(ex::sort(workers, numbers));
        REQUIRE(numbers == expected);
    }
}

}  // namespace random_calls_test
}  // namespace
