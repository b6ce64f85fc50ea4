// The rule by which a worker departs from newest first, tried on the kinds of work that it must tell apart.
#include "support/support.hpp"

#include <algorithm>
#include <cstddef>
#include <deque>
#include <functional>
#include <utility>

namespace {
namespace turn_taking_test {

using choice = ex::detail::turn_taking::choice;

/// A worker whose jobs are numbers. It looks at its queue once in 32 jobs, as a pool's does.
struct worker {
    std::deque<int> queue;
    std::size_t longest = 0;
    long jobs_run = 0;
    ex::detail::turn_taking turns{};

    void run_while(const std::function<bool()>& goes_on, const std::function<void(int)>& run) {
        while (!queue.empty() && goes_on()) {
            longest = std::max(longest, queue.size());
            const choice chosen = ++jobs_run % 32 == 0 ? turns.look(queue.size()) : choice::newest;
            if (chosen == choice::send_newest_back) std::rotate(queue.begin(), queue.end() - 1, queue.end());
            const int job = chosen == choice::oldest ? queue.front() : queue.back();
            chosen == choice::oldest ? queue.pop_front() : queue.pop_back();
            run(job);
        }
    }
};

constexpr int other = -1;

TEST_CASE("turn_taking keeps a recursion small, and still reaches the job beneath it") {
    const auto [width, depth] = GENERATE(std::pair(2, 18), std::pair(60, 3));
    worker one{{other, depth}};
    long other_ran_at = 0;
    one.run_while([] { return true; },
                  [&, children = width](int job) {
                      if (job == other) other_ran_at = one.jobs_run;
                      if (job > 0)
                          one.queue.insert(one.queue.end(), static_cast<std::size_t>(children), job - 1);
                  });
    CHECK(one.longest < 400);
    CHECK(other_ran_at < 1'000);
}

TEST_CASE("turn_taking lets no producer build a backlog, be it quick or slow") {
    const auto [per_turn, period] = GENERATE(std::pair(3, 1), std::pair(1, 1), std::pair(1, 500));
    worker one{{0}};
    one.run_while([&] { return one.jobs_run < 500'000; },
                  [&, made = per_turn, every = period](int job) {
                      if (job == other) return;
                      if (job % every == 0)
                          one.queue.insert(one.queue.end(), static_cast<std::size_t>(made), other);
                      one.queue.push_back(job + 1);
                  });
    CHECK(one.longest < static_cast<std::size_t>(period == 1 ? 2'000 : 100));
}

TEST_CASE("turn_taking takes jobs that keep queueing themselves in rotation") {
    constexpr int count = 1'000;
    worker one;
    one.queue.assign(count, 0);
    int begun = 0;
    one.run_while([&] { return begun != count; },
                  [&](int job) {
                      begun += job == 0 ? 1 : 0;
                      one.queue.push_back(1);
                  });
    CHECK(one.jobs_run <= 32 * count);
}

}  // namespace turn_taking_test
}  // namespace
