// Heat spreads through a square plate whose left edge is kept hot. Nothing here knows where it will run.
#pragma once

#include <ex/cuda.hpp>

#include <cstddef>
#include <vector>

namespace heat {

/// One moment for one cell: it moves towards the mean of its four neighbours. The edges stay as they are.
struct step {
    const float* before;
    float* after;
    int side;

    __host__ __device__ void operator()(int cell) const {
        const int row = cell / side;
        const int column = cell % side;
        const bool is_edge = row == 0 || column == 0 || row == side - 1 || column == side - 1;
        after[cell] = is_edge ? before[cell]
                              : 0.2F * (before[cell] + before[cell - 1] + before[cell + 1] +
                                        before[cell - side] + before[cell + side]);
    }
};

/// Each round goes from `plate` to `spare` and back. Both must be in memory that the scheduler's work can
/// use.
template <ex::scheduler Scheduler>
ex::sender auto diffuse(Scheduler scheduler, float* plate, float* spare, int side, int rounds) {
    return ex::schedule(scheduler) | ex::bulk(ex::par, side * side, step{plate, spare, side}) |
           ex::bulk(ex::par, side * side, step{spare, plate, side}) | ex::repeat(rounds);
}

/// 100 degrees on the left edge, and 0 everywhere else.
inline std::vector<float> cold_plate(std::size_t side) {
    std::vector<float> plate(side * side);
    for (std::size_t row = 0; row < side; ++row) plate[row * side] = 100;
    return plate;
}

}  // namespace heat
