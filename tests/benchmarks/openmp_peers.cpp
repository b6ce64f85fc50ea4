// The loops on OpenMP.
#include "real_work.hpp"
#include "workloads.hpp"

namespace bench {
namespace {

template <int Length>
void loop(benchmark::State& state) {
    measure_loop(state, Length, [](number* out) {
        for (int round = 0; round < rounds; ++round) {
#pragma omp parallel for schedule(static) num_threads(threads)
            for (int index = 0; index < Length; ++index) out[index] = loop_item(index);
        }
    });
}

}  // namespace

void add_openmp_peers() {
    add("small loop/OpenMP", loop<small_length>);
    add("medium loop/OpenMP", loop<medium_length>);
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
