// Mistakes with <ex/cuda.hpp>.
#include <ex/cuda.hpp>
#include <ex/extras.hpp>

#include <span>

// case: copy_on_a_pool
void copy_on_a_pool([[maybe_unused]] ex::thread_pool& pool, [[maybe_unused]] ex::cuda_context& gpu,
                    std::span<int> from, std::span<int> to) {
#ifdef MISTAKE  // error: this_step_must_follow_work_on_the_gpu
    ex::sync_wait(ex::schedule(pool.get_scheduler()) | ex::copy_to_device(from, to));
#else
    ex::sync_wait(ex::schedule(gpu.get_scheduler()) | ex::copy_to_device(from, to));
#endif
}

// case: scan_on_the_gpu
void scan_on_the_gpu(ex::cuda_context& gpu, std::span<int> numbers) {
#ifdef MISTAKE  // error: this_algorithm_has_no_version_for_the_schedulers_device
    ex::sync_wait(ex::inclusive_scan(gpu.get_scheduler(), numbers, numbers));
#else
    ex::sync_wait(ex::sort(gpu.get_scheduler(), numbers));
#endif
}

// case: enqueue_of_ordinary_work
void enqueue_of_ordinary_work(ex::cuda_context& gpu, std::span<int> numbers) {
    const auto sort = ex::sort(gpu.get_scheduler(), numbers);
#ifdef MISTAKE  // error: and_then_work_on_the_gpu_or_a_function_that_takes_a_stream
    ex::sync_wait(ex::cuda_enqueue(sort, sort | ex::then([] {})));
#else
    ex::sync_wait(ex::cuda_enqueue(sort, sort) | ex::then([] {}));
#endif
}
