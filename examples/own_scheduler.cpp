// A scheduler of your own, whose domain replaces `bulk`. This is how a GPU scheduler would take over an
// algorithm: the pipeline does not change, and `connect` asks the domain what to make of it.

#include <algorithm>
#include <concepts>
#include <exception>
#include <future>
#include <iostream>
#include <numeric>
#include <thread>
#include <type_traits>
#include <utility>
#include <vector>

#include <ex/execution.hpp>

/// An execution context: a foreman, whose thread runs what is scheduled, and hands who are hired for `bulk`.
class crew {
public:
    class scheduler;

    explicit crew(int hands) : hands_(std::max(hands, 1)) {}
    crew(crew&&) = delete;
    ~crew() {
        loop_.finish();
        foreman_.join();
    }

    scheduler get_scheduler() noexcept;

    /// Calls `work(begin, end)` for one slice of [0, count) per hand, each on a thread of its own.
    template <std::integral Index, class Work>
    void share_out(Index count, Work work) const {
        const Index hands = std::min(count, static_cast<Index>(hands_));
        std::vector<std::future<void>> slices;
        for (Index hand = 0, begin = 0; hand < hands; ++hand) {
            const Index end = begin + (count - begin) / (hands - hand);
            std::cout << "  a hand takes [" << begin << ", " << end << ")\n";
            slices.push_back(std::async(std::launch::async, work, std::exchange(begin, end), end));
        }
        for (std::future<void>& slice : slices) slice.get();
    }

private:
    int hands_;
    ex::run_loop loop_;
    std::thread foreman_{[this] { loop_.run(); }};
};

/// `bulk` becomes `bulk_chunked` when it is connected, so replacing that one replaces both.
template <class Sender>
concept chunked_bulk = std::same_as<ex::tag_of_t<Sender>, ex::bulk_chunked_t>;

struct crew_domain {
    template <chunked_bulk Sender, class Env>
    static auto transform_sender(ex::set_value_t, Sender&& sender, const Env& env) {
        auto [tag, data, child] = std::forward<Sender>(sender);
        auto& [policy, count, function] = data;
        constexpr bool parallel = std::same_as<std::remove_cvref_t<decltype(policy)>, ex::parallel_policy>;
        const crew* team = ex::get_completion_scheduler<ex::set_value_t>(ex::get_env(child), env).team();

        return ex::let_value(
            std::move(child), [team, n = count, f = std::move(function)](auto&... values) mutable {
                if (parallel) {
                    team->share_out(n, [&](auto begin, auto end) { f(begin, end, values...); });
                } else if (n > 0) {
                    f(decltype(n){0}, n, values...);
                }
                return ex::just(std::move(values)...);
            });
    }
};

class crew::scheduler {
public:
    using scheduler_concept = ex::scheduler_tag;

    explicit scheduler(crew* team) noexcept : team_(team) {}

    /// What the schedule sender says about itself: it completes on this crew, in the crew's domain.
    struct attributes {
        scheduler query(ex::get_completion_scheduler_t<ex::set_value_t>) const noexcept {
            return scheduler(team);
        }
        crew_domain query(ex::get_completion_domain_t<ex::set_value_t>) const noexcept { return {}; }

        crew* team;
    };

    /// The foreman's run_loop does the queueing.
    struct sender {
        using sender_concept = ex::sender_tag;
        using loop_sender = ex::schedule_result_t<decltype(std::declval<ex::run_loop&>().get_scheduler())>;

        template <class Self, class... Env>
        static consteval auto get_completion_signatures() {
            return ex::get_completion_signatures<loop_sender, Env...>();
        }

        template <ex::receiver Receiver>
        ex::connect_result_t<loop_sender, Receiver> connect(Receiver receiver) const {
            return ex::connect(ex::schedule(team->loop_.get_scheduler()), std::move(receiver));
        }

        attributes get_env() const noexcept { return {team}; }

        crew* team;
    };

    sender schedule() const noexcept { return {team_}; }
    const crew* team() const noexcept { return team_; }

    crew_domain query(ex::get_completion_domain_t<ex::set_value_t>) const noexcept { return {}; }
    ex::forward_progress_guarantee query(ex::get_forward_progress_guarantee_t) const noexcept {
        return ex::forward_progress_guarantee::parallel;
    }

    bool operator==(const scheduler&) const = default;

private:
    crew* team_;
};

crew::scheduler crew::get_scheduler() noexcept { return scheduler(this); }

void sum_of_cubes(ex::scheduler auto scheduler) {
    const auto cube = [](std::size_t i, std::vector<std::size_t>& all) { all[i] = i * i * i; };
    auto cubes = ex::just(std::vector<std::size_t>(10)) | ex::bulk(ex::par, std::size_t{10}, cube);
    auto [all] = ex::sync_wait(ex::starts_on(scheduler, std::move(cubes))).value();
    std::cout << "  sum: " << std::accumulate(all.begin(), all.end(), std::size_t{0}) << '\n';
}

int main() {
    std::cout << "on the library's pool\n";
    ex::thread_pool pool{2};
    sum_of_cubes(pool.get_scheduler());

    std::cout << "on a crew of three\n";
    crew team(3);
    sum_of_cubes(team.get_scheduler());
}
