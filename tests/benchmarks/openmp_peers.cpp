// The loops on OpenMP.
#include "workloads.hpp"

namespace bench {

void add_openmp_peers() {
    add("short loop/OpenMP", [](benchmark::State& state) {
        measure_short_loop(state, [](float* pixels) {
#pragma omp parallel for schedule(static) num_threads(threads)
            for (int index = 0; index < short_length; ++index) pixels[index] += 1.0F;
        });
    });
    add("uneven loop/OpenMP", [](benchmark::State& state) {
        measure_uneven_loop(state, [](double* rows) {
#pragma omp parallel for schedule(dynamic, 8) num_threads(threads)
            for (int row = 0; row < uneven_length; ++row) rows[row] = uneven_row(row);
        });
    });
}

}  // namespace bench
