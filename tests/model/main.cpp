// test_model [TEXT [DEPTH]] runs the models whose names contain TEXT. Each step of DEPTH allows the
// systematic search one more preemption, and makes the random search ten times as long.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <iostream>

#include "model/model.hpp"

// Relacy replaces operator new and operator delete, but not their sized forms.
// NOLINTBEGIN(misc-new-delete-overloads)
void operator delete(void* memory, std::size_t /*size*/) noexcept { ::operator delete(memory); }
void operator delete[](void* memory, std::size_t /*size*/) noexcept { ::operator delete[](memory); }
// NOLINTEND(misc-new-delete-overloads)

namespace {

const model::check* current = nullptr;

struct suite : rl::test_suite<suite, 1> {
    static constexpr rl::thread_id_t dynamic_thread_count = 4;

    static void thread(unsigned /*index*/) {
        model::atomic_word::begin_simulation();
        model::waits_time_out = false;
        model::clock_readings = 0;
        model::pauses = 0;
        model::threads_to_refuse = 0;
        ex::detail::per_thread = {};
        current->body();
    }
    static void after() { model::atomic_word::end_simulation(); }
};

/// The number of interleavings tried, or 0 after printing the one that failed.
rl::iteration_t search(rl::scheduler_type_e kind, unsigned depth) {
    std::ostream nowhere(nullptr);
    rl::test_params params;
    params.search_type = kind;
    params.context_bound = current->preemptions + depth;
    params.iteration_count = 5'000;
    for (unsigned step = 0; step < depth; ++step) params.iteration_count *= 10;
    params.execution_depth_limit = 20'000;
    params.output_stream = &nowhere;
    params.progress_stream = &nowhere;
    rl::test_params again = params;
    if (rl::simulate<suite>(params)) return params.stop_iteration;
    again.output_stream = &std::cout;
    rl::simulate<suite>(again);
    return 0;
}

}  // namespace

int main(int argc, char** argv) {
    const auto depth = static_cast<unsigned>(argc > 2 ? std::strtoul(argv[2], nullptr, 10) : 0);
    int checked = 0;
    for (current = model::check::last; current != nullptr; current = current->previous) {
        if (argc > 1 && std::strstr(current->name, argv[1]) == nullptr) continue;
        std::cout << current->name << ": " << std::flush;
        const rl::iteration_t random = search(rl::sched_random, depth);
        if (random == 0) return EXIT_FAILURE;
        std::cout << random << " random" << std::flush;
        if (current->preemptions != 0) {
            const rl::iteration_t systematic = search(rl::sched_bound, depth);
            if (systematic == 0) return EXIT_FAILURE;
            std::cout << ", " << systematic << " systematic";
        }
        std::cout << '\n';
        ++checked;
    }
    return checked != 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
