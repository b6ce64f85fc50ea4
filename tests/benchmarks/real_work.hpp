// Workloads whose jobs compute something, so that keeping them on one thread loses.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <random>
#include <vector>

#include "workloads.hpp"

namespace bench {

using number = std::uint64_t;

/// Steps a random number generator. Each step needs the one before, so no compiler can shorten it.
[[gnu::noinline]] inline number advance(number state, int steps) {
    benchmark::DoNotOptimize(state);
    for (; steps != 0; --steps) {
        state ^= state << 7U;
        state ^= state >> 9U;
    }
    return state;
}

inline constexpr int steps_of_a_job = 5'000;  // each of a pair
inline constexpr int steps_of_a_stage = 750;
inline constexpr int stage_items = 10'000;
inline constexpr std::size_t stage_room = 64;
inline constexpr int small_length = 256;
inline constexpr int medium_length = 2'048;

/// A pair or a loop is too short to time alone, so each run has this many in a row.
inline constexpr int rounds = 100;

inline number loop_item(int index) { return advance(static_cast<number>(index) + 1, 40); }

inline constexpr int tree_width = 10;
inline constexpr int tree_depth = 6;
inline constexpr std::int64_t tree_leaves = 1'000'000;
inline constexpr std::int64_t tree_nodes = ((tree_leaves * tree_width) - 1) / (tree_width - 1);

/// A chess board with a queen in each of its first rows, as masks of the next row's squares under attack.
class queens_board {
public:
    static constexpr unsigned width = 11;
    static constexpr std::int64_t solutions = 2'680;

    [[nodiscard]] bool is_full() const { return straight_ == whole_row; }
    [[nodiscard]] bool is_dead_end() const { return attacked() == whole_row; }

    /// Calls `visit(board)` for each way to place the next queen.
    template <class Visit>
    void for_each_move(Visit visit) const {
        for (unsigned safe = attacked() ^ whole_row; safe != 0;) {
            const unsigned square = safe & (0U - safe);
            safe ^= square;
            queens_board next;
            next.straight_ = straight_ | square;
            next.rising_ = (rising_ | square) * 2;
            next.falling_ = (falling_ | square) / 2;
            visit(next);
        }
    }

    [[nodiscard]] std::int64_t boards_in_search() const {
        std::int64_t count = 1;
        for_each_move([&count](const queens_board& next) { count += next.boards_in_search(); });
        return count;
    }

private:
    static constexpr unsigned whole_row = (1U << width) - 1;

    [[nodiscard]] unsigned attacked() const { return (straight_ | rising_ | falling_) & whole_row; }

    unsigned straight_ = 0;
    unsigned rising_ = 0;
    unsigned falling_ = 0;
};

/// `search()` returns the number of solutions.
template <class Search>
void measure_queens(benchmark::State& state, Search search) {
    measure(state, queens_board().boards_in_search(), [&] { return search() == queens_board::solutions; });
}

/// `run_rounds(first, second)` calls the two at the same time, `rounds` times over.
template <class RunRounds>
void measure_pair(benchmark::State& state, RunRounds run_rounds) {
    measure(state, rounds, [&] {
        number left = 0;
        number right = 1;
        run_rounds([&left] { left = advance(1, steps_of_a_job); },
                   [&right] { right = advance(1, steps_of_a_job); });
        return left == right;
    });
}

/// `run_rounds(out)` stores loop_item(i) in each of `length` places, `rounds` times over.
template <class RunRounds>
void measure_loop(benchmark::State& state, int length, RunRounds run_rounds) {
    std::vector<number> out(static_cast<std::size_t>(length));
    measure(state, rounds, [&] {
        out.back() = 0;
        run_rounds(out.data());
        return out.back() == loop_item(length - 1);
    });
}

/// Four million numbers in no order, for which the unit of work is a thousand of them.
struct large_array {
    static constexpr std::int64_t units = 4'000;

    static const large_array& get() {
        static const large_array instance;
        return instance;
    }

    std::vector<number> numbers = std::vector<number>(units * 1'000);
    number sum = 0;

private:
    large_array() {
        std::generate(numbers.begin(), numbers.end(), std::mt19937());  // NOLINT: the same in every run
        sum = std::accumulate(numbers.begin(), numbers.end(), number{0});
    }
};

/// `reduce(in)` returns the sum.
template <class Reduce>
void measure_reduce(benchmark::State& state, Reduce reduce) {
    const large_array& input = large_array::get();
    measure(state, large_array::units, [&] { return reduce(input.numbers) == input.sum; });
}

/// `scan(in, out)` writes the running totals.
template <class Scan>
void measure_scan(benchmark::State& state, Scan scan) {
    const large_array& input = large_array::get();
    std::vector<number> totals(input.numbers.size());
    measure(state, large_array::units, [&] {
        totals.back() = 0;
        scan(input.numbers, totals);
        return totals.back() == input.sum;
    });
}

/// `sort(numbers)` sorts in place. Copying the input and checking the result are in the time.
template <class Sort>
void measure_sort(benchmark::State& state, Sort sort) {
    std::vector<number> numbers = large_array::get().numbers;
    measure(state, large_array::units, [&] {
        numbers = large_array::get().numbers;
        sort(numbers);
        return std::is_sorted(numbers.begin(), numbers.end());
    });
}

}  // namespace bench
