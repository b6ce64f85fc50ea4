// The workloads that compute something, on ex.
#include "real_work.hpp"

#include <cstdint>
#include <numeric>
#include <tuple>
#include <utility>
#include <vector>

#include <ex/execution.hpp>
#include <ex/extras.hpp>

namespace bench {
namespace {

using pool_scheduler = ex::thread_pool::scheduler_type;
using count_task = ex::task<std::int64_t>;
using branches =
    std::vector<decltype(ex::starts_on(std::declval<pool_scheduler>(), std::declval<count_task>()))>;

std::int64_t sum_of(const std::vector<std::int64_t>& counts) {
    return std::accumulate(counts.begin(), counts.end(), std::int64_t{0});
}

std::int64_t count_on(pool_scheduler workers, count_task root) {
    return std::get<0>(ex::sync_wait(ex::starts_on(workers, std::move(root))).value());
}

count_task count_leaves(pool_scheduler workers, int depth) {
    if (depth == 0) co_return 1;
    branches children;
    children.reserve(tree_width);
    while (children.size() != tree_width)
        children.push_back(ex::starts_on(workers, count_leaves(workers, depth - 1)));
    co_return sum_of(co_await ex::when_all_range(std::move(children)));
}

void tree(benchmark::State& state) {
    ex::thread_pool pool{threads};
    const pool_scheduler workers = pool.get_scheduler();
    measure(state, tree_nodes,
            [&] { return count_on(workers, count_leaves(workers, tree_depth)) == tree_leaves; });
}

count_task count_solutions(pool_scheduler workers, queens_board board) {
    if (board.is_dead_end()) co_return board.is_full() ? 1 : 0;
    branches moves;
    moves.reserve(queens_board::width);
    board.for_each_move([&](const queens_board& next) {
        moves.push_back(ex::starts_on(workers, count_solutions(workers, next)));
    });
    co_return sum_of(co_await ex::when_all_range(std::move(moves)));
}

void queens(benchmark::State& state) {
    ex::thread_pool pool{threads};
    const pool_scheduler workers = pool.get_scheduler();
    measure_queens(state, [&] { return count_on(workers, count_solutions(workers, {})); });
}

template <class Sender>
ex::task<> in_rounds(Sender work) {
    for (int round = 0; round < rounds; ++round) co_await work;
}

void pair(benchmark::State& state) {
    ex::thread_pool pool{threads};
    measure_pair(state, [workers = pool.get_scheduler()](auto first, auto second) {
        const auto hop = ex::schedule(workers);
        ex::sync_wait(
            ex::starts_on(workers, in_rounds(ex::when_all(hop | ex::then(first), hop | ex::then(second)))));
    });
}

void loop(benchmark::State& state, int length) {
    ex::thread_pool pool{threads};
    measure_loop(state, length, [length, workers = pool.get_scheduler()](number* out) {
        const auto one_item = [out](int index) { out[index] = loop_item(index); };
        ex::sync_wait(ex::starts_on(workers, in_rounds(ex::just() | ex::bulk(ex::par, length, one_item))));
    });
}

ex::task<> produce(ex::channel<number>& out) {
    for (int item = 0; item < stage_items; ++item) co_await out.send(advance(1, steps_of_a_stage));
    out.close();
}

ex::task<int> consume(ex::channel<number>& in) {
    int items = 0;
    while (const auto item = co_await in.next()) items += advance(*item, steps_of_a_stage) == 0 ? 0 : 1;
    co_return items;
}

void stages(benchmark::State& state) {
    ex::thread_pool pool{threads};
    measure(state, stage_items, [workers = pool.get_scheduler()] {
        ex::channel<number> items(stage_room);
        auto both =
            ex::when_all(ex::starts_on(workers, produce(items)), ex::starts_on(workers, consume(items)));
        return ex::sync_wait(std::move(both)) == std::tuple(stage_items);
    });
}

void reduce(benchmark::State& state) {
    ex::thread_pool pool{threads};
    measure_reduce(state, [workers = pool.get_scheduler()](const std::vector<number>& in) {
        return std::get<0>(ex::sync_wait(ex::reduce(workers, in, number{0})).value());
    });
}

void scan(benchmark::State& state) {
    ex::thread_pool pool{threads};
    measure_scan(state,
                 [workers = pool.get_scheduler()](const std::vector<number>& in, std::vector<number>& out) {
                     ex::sync_wait(ex::inclusive_scan(workers, in, out));
                 });
}

void sort(benchmark::State& state) {
    ex::thread_pool pool{threads};
    measure_sort(state, [workers = pool.get_scheduler()](std::vector<number>& numbers) {
        ex::sync_wait(ex::sort(workers, numbers));
    });
}

}  // namespace

void add_real_work() {
    add("tree/ex", tree);
    add("queens/ex", queens);
    add("pair of jobs/ex", pair);
    add("two stages/ex", stages);
    add("small loop/ex", [](benchmark::State& state) { loop(state, small_length); });
    add("medium loop/ex", [](benchmark::State& state) { loop(state, medium_length); });
    add("reduce/ex", reduce);
    add("scan/ex", scan);
    add("sort/ex", sort);
}

}  // namespace bench
