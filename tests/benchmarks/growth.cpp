// Timers, ranges of senders and channels, each at two sizes: the cost of one item should stay the same.
#include <cstddef>
#include <tuple>
#include <utility>
#include <vector>

#include <ex/execution.hpp>

#include "workloads.hpp"

namespace bench {
namespace {

constexpr int few = 100'000;
constexpr int many = 10 * few;

/// Sets timers with scattered deadlines and cancels them all, as timeouts that do not fire are.
template <int Count>
void timers(benchmark::State& state) {
    ex::thread_pool pool{threads};
    measure_spawn(state, Count, [workers = pool.get_scheduler()](std::vector<unsigned char>& done) {
        ex::counting_scope scope;
        for (std::size_t index = 0; index < done.size(); ++index) {
            const auto mark = [&flag = done[index]]() noexcept { flag = 1; };
            ex::spawn(ex::schedule_after(workers, timer_delay(index)) | ex::upon_stopped(mark),
                      scope.get_token());
        }
        scope.request_stop();
        ex::sync_wait(scope.join());
    });
}

template <int Count>
void range_of_senders(benchmark::State& state) {
    ex::thread_pool pool{threads};
    const auto job = [workers = pool.get_scheduler()](int index) {
        return ex::schedule(workers) | ex::then([index] { return index; });
    };
    measure(state, Count, [&] {
        std::vector<decltype(job(0))> jobs;
        jobs.reserve(Count);
        for (int index = 0; index < Count; ++index) jobs.push_back(job(index));
        const auto result = ex::sync_wait(ex::when_all_range(std::move(jobs)));
        return result && std::get<0>(*result).back() == Count - 1;
    });
}

ex::task<> produce(ex::channel<int>& items, int count) {
    for (int sent = 0; sent < count; ++sent) co_await items.send(1);
    items.close();
}

ex::task<int> consume(ex::channel<int>& items) {
    int total = 0;
    while (const auto item = co_await items.next()) total += *item;
    co_return total;
}

template <int Count>
void channel_on_one_thread(benchmark::State& state) {
    measure(state, Count, [] {
        ex::channel<int> items{64};
        return ex::sync_wait(ex::when_all(produce(items, Count), consume(items))) == std::tuple(Count);
    });
}

void channel_on_pool(benchmark::State& state) {
    ex::thread_pool pool{threads};
    measure(state, few, [workers = pool.get_scheduler()] {
        ex::channel<int> items{64};
        auto both =
            ex::when_all(ex::starts_on(workers, produce(items, few)), ex::starts_on(workers, consume(items)));
        return ex::sync_wait(std::move(both)) == std::tuple(few);
    });
}

}  // namespace

void add_growth() {
    add("set and cancel a timer/ex", timers<pending_timers>);
    add("set and cancel a timer, 10 times as many/ex", timers<10 * pending_timers>);
    add("when_all_range/ex", range_of_senders<few>);
    add("when_all_range, 10 times as many/ex", range_of_senders<many>);
    add("channel on one thread/ex", channel_on_one_thread<few>);
    add("channel on one thread, 10 times as many/ex", channel_on_one_thread<many>);
    add("channel on the pool/ex", channel_on_pool);
}

}  // namespace bench
