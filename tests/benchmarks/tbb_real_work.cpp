// The workloads that compute something, on oneTBB.
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <vector>

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/parallel_invoke.h>
#include <oneapi/tbb/parallel_pipeline.h>
#include <oneapi/tbb/parallel_reduce.h>
#include <oneapi/tbb/parallel_scan.h>
#include <oneapi/tbb/parallel_sort.h>
#include <oneapi/tbb/task_group.h>

#include "real_work.hpp"
#include "tbb_limit.hpp"

namespace bench {
namespace {

using index_range = tbb::blocked_range<std::size_t>;

std::int64_t count_leaves(int depth) {
    if (depth == 0) return 1;
    std::array<std::int64_t, tree_width> counts{};
    tbb::task_group children;
    for (std::int64_t& count : counts) children.run([&count, depth] { count = count_leaves(depth - 1); });
    children.wait();
    return std::accumulate(counts.begin(), counts.end(), std::int64_t{0});
}

std::int64_t count_solutions(const queens_board& board) {
    if (board.is_dead_end()) return board.is_full() ? 1 : 0;
    std::array<std::int64_t, queens_board::width> counts{};
    std::int64_t* unused = counts.data();
    tbb::task_group moves;
    board.for_each_move([&](const queens_board& next) {
        moves.run([count = unused++, next] { *count = count_solutions(next); });
    });
    moves.wait();
    return std::accumulate(counts.data(), unused, std::int64_t{0});
}

void tree(benchmark::State& state) {
    measure(state, tree_nodes, [] { return count_leaves(tree_depth) == tree_leaves; });
}

void queens(benchmark::State& state) {
    measure_queens(state, [] { return count_solutions({}); });
}

void pair(benchmark::State& state) {
    measure_pair(state, [](auto first, auto second) {
        for (int round = 0; round < rounds; ++round) tbb::parallel_invoke(first, second);
    });
}

template <int Length>
void loop(benchmark::State& state) {
    measure_loop(state, Length, [](number* out) {
        for (int round = 0; round < rounds; ++round)
            tbb::parallel_for(0, Length, [out](int index) { out[index] = loop_item(index); });
    });
}

void stages(benchmark::State& state) {
    measure(state, stage_items, [] {
        int produced = 0;
        int consumed = 0;
        const auto produce = [&produced](tbb::flow_control& flow) -> number {
            if (produced++ != stage_items) return advance(1, steps_of_a_stage);
            flow.stop();
            return 0;
        };
        const auto consume = [&consumed](number item) {
            consumed += advance(item, steps_of_a_stage) == 0 ? 0 : 1;
        };
        tbb::parallel_pipeline(
            stage_room, tbb::make_filter<void, number>(tbb::filter_mode::serial_in_order, produce) &
                            tbb::make_filter<number, void>(tbb::filter_mode::serial_in_order, consume));
        return consumed == stage_items;
    });
}

void reduce(benchmark::State& state) {
    measure_reduce(state, [](const std::vector<number>& in) {
        const auto add_part = [&in](const index_range& part, number sum) {
            return std::accumulate(in.data() + part.begin(), in.data() + part.end(), sum);
        };
        return tbb::parallel_reduce(index_range(0, in.size()), number{0}, add_part, std::plus());
    });
}

void scan(benchmark::State& state) {
    measure_scan(state, [](const std::vector<number>& in, std::vector<number>& out) {
        const auto scan_part = [&](const index_range& part, number sum, bool is_final) {
            if (!is_final) return std::accumulate(in.data() + part.begin(), in.data() + part.end(), sum);
            for (std::size_t index = part.begin(), end = part.end(); index != end; ++index)
                out[index] = sum += in[index];
            return sum;
        };
        tbb::parallel_scan(index_range(0, in.size()), number{0}, scan_part, std::plus());
    });
}

void sort(benchmark::State& state) {
    measure_sort(state, [](std::vector<number>& numbers) { tbb::parallel_sort(numbers); });
}

template <void (*Workload)(benchmark::State&)>
void limited(benchmark::State& state) {
    const auto limit = limit_to(threads);
    Workload(state);
}

}  // namespace

void add_tbb_real_work() {
    add("tree/oneTBB", limited<tree>);
    add("queens/oneTBB", limited<queens>);
    add("pair of jobs/oneTBB", limited<pair>);
    add("two stages/oneTBB", limited<stages>);
    add("small loop/oneTBB", limited<loop<small_length>>);
    add("medium loop/oneTBB", limited<loop<medium_length>>);
    add("reduce/oneTBB", limited<reduce>);
    add("scan/oneTBB", limited<scan>);
    add("sort/oneTBB", limited<sort>);
}

}  // namespace bench
