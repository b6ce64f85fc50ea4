// What only the simulator can show of <ex/cuda.hpp>: failed calls, two devices, waits and allocations.
#include <ex/cuda.hpp>
#include <ex/extras.hpp>

#include <memory>
#include <stdexcept>
#include <vector>

#include "cuda/parts.hpp"

namespace {

using namespace cuda_test;

void any_call_may_fail(ex::cuda_context& gpu) {
    const ex::cuda_array<int> array(gpu, 3);
    const std::vector<int> input{3, 1, 2};
    std::vector<int> output(3);
    const auto work = ex::schedule(gpu.get_scheduler()) | ex::copy_to_device(input, array.span()) |
                      ex::bulk(ex::par, 3, add_one{array.data()}) |
                      ex::cuda_enqueue(ex::sort(gpu.get_scheduler(), array.span())) |
                      ex::copy_to_host(array.span(), output) |
                      ex::cuda_enqueue(ex::reduce(gpu.get_scheduler(), array.span(), 0));
    int call = 0;
    for (bool has_failed = true; has_failed;) {
        simulator::failing_call = ++call;
        has_failed = !failure_of<ex::cuda_error>(work).empty();
        expect(has_failed == (simulator::failing_call.exchange(0) == 0),
               "a call that fails is the operation's error");
        expect(simulator::memory.blocks_of(cudaMemoryTypeDevice) == 1, "scratch memory is freed");
    }
    expect(call > 10 && output == std::vector{2, 3, 4}, "the context works afterwards");
}

void each_context_has_its_own_device(ex::cuda_context& gpu) {
    ex::cuda_context second(1);
    const auto start = ex::schedule(second.get_scheduler());
    int queuing = -1;
    const auto note = ex::cuda_enqueue([&](cudaStream_t /*stream*/) { return cudaGetDevice(&queuing); });
    const auto current = [] {
        int index = -1;
        (void)cudaGetDevice(&index);
        return index;
    };
    expect(ex::sync_wait(start | note | ex::then(current)) == std::tuple(1) && queuing == 1,
           "its work has that device");
    expect(current() == 0 && ex::sync_wait(ex::blocking(current)) == std::tuple(0),
           "other threads keep theirs");
    expect(
        !failure_of<std::invalid_argument>(ex::schedule(gpu.get_scheduler()) | ex::cuda_enqueue(start | note))
             .empty(),
        "two devices cannot share a stream");

    const ex::cuda_array<int> theirs(second, 2);
    std::vector<int> host(2);
    const auto refused = [](auto sender) {
        return failure_of<std::invalid_argument>(std::move(sender)).ends_with("the memory of another GPU");
    };
    const auto first = gpu.get_scheduler();
    expect(refused(ex::sort(first, theirs.span())) && refused(ex::reduce(first, theirs.span(), 0)) &&
               refused(ex::schedule(first) | ex::copy_to_device(host, theirs.span())) &&
               refused(ex::schedule(first) | ex::copy_to_host(theirs.span(), host)),
           "one device's memory is no use to the other");
}

/// This is first, while no device is in use.
void only_the_device_that_was_asked_for_is_used() {
    std::unique_ptr<ex::cuda_array<int>> outlasts_its_context;
    {
        ex::cuda_context second(1);
        outlasts_its_context = std::make_unique<ex::cuda_array<int>>(upload(second, std::vector{2, 1}));
        const ex::cuda_array<int>& array = *outlasts_its_context;
        ex::sync_wait(ex::sort(second.get_scheduler(), array.span()));
        ex::sync_wait(ex::reduce(second.get_scheduler(), array.span(), 0));
        expect(read(second, array) == std::vector{1, 2}, "the second device works");
    }
    outlasts_its_context.reset();
    expect(!simulator::devices[0].is_in_use, "the first device is left alone");
    expect(simulator::chosen.current() == nullptr, "a thread that had chosen no device still has none");
    expect(simulator::pools == 0 && simulator::memory.blocks_of(cudaMemoryTypeHost) == 0,
           "a context gives back what it has kept");
}

void reduce_and_sort_wait_once_and_keep_their_memory(ex::cuda_context& gpu) {
    const ex::cuda_array<int> array = upload(gpu, std::vector<int>(5'000, 1));
    const auto check = [](auto work) {
        ex::sync_wait(work);
        simulator::waits = simulator::system_allocations = 0;
        ex::sync_wait(work);
        expect(simulator::waits == 1, "the host waits once");
        expect(simulator::system_allocations == 0, "a second call uses the memory of the first");
    };
    check(ex::reduce(gpu.get_scheduler(), array.span(), 0));
    check(ex::sort(gpu.get_scheduler(), array.span()));
}

}  // namespace

int main() {
    only_the_device_that_was_asked_for_is_used();
    ex::cuda_context gpu;
    any_call_may_fail(gpu);
    each_context_has_its_own_device(gpu);
    reduce_and_sort_wait_once_and_keep_their_memory(gpu);
}
