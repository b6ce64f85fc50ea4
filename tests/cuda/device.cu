// <ex/cuda.hpp> at work. nvcc builds this for a real GPU, and any other compiler for the simulator beside it.
// With no GPU it exits with 77, which means "skipped".
#include <ex/cuda.hpp>
#include <ex/extras.hpp>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cuda/std/atomic>
#include <functional>
#include <new>
#include <numeric>
#include <optional>
#include <random>
#include <span>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "cuda/parts.hpp"

namespace cuda_test {

using namespace std::chrono_literals;

/// A number that the host and a running kernel can both see.
class shared_number {
public:
    using atomic = cuda::std::atomic<int>;

    shared_number() {
        void* memory = nullptr;
        ex::check_cuda(cudaMallocHost(&memory, sizeof(atomic)), "allocating");
        value = new (memory) atomic(0);
    }
    shared_number(shared_number&&) = delete;
    ~shared_number() { (void)cudaFreeHost(value); }

    atomic* value;
};

/// Keeps the GPU busy until the gate is set to 1, and then sets it to 2. It gives up after half a minute.
struct wait_at {
    shared_number::atomic* gate;

    __device__ void operator()(int /*index*/) const {
        for (int tries = 0; tries < 30'000 && gate->load() == 0; ++tries) __nanosleep(1'000'000);
        gate->store(gate->load() == 1 ? 2 : -1);
    }
};

void bulk_runs_every_item_once(ex::cuda_context& gpu) {
    for (const int count : {-1, 0, 1, 255, 256, 257, 5'000}) {
        const ex::cuda_array<int> array = upload(gpu, std::vector<int>(5'001));
        int* out = array.data();
        ex::sync_wait(ex::schedule(gpu.get_scheduler()) |
                      ex::bulk(ex::par, count, [=] __device__(int i) { out[i] += i * i + 1; }));
        std::vector<int> expected(array.size());
        for (int i = 0; i < count; ++i) expected[static_cast<std::size_t>(i)] = i * i + 1;
        expect(read(gpu, array) == expected, "bulk writes the items below the count, and no others");
    }
}

void every_form_of_bulk_is_a_step(ex::cuda_context& gpu) {
    const ex::cuda_array<int> array = upload(gpu, std::vector<int>(255));
    const auto add_range = [] __device__(int begin, int end, int* numbers, int amount) {
        for (int i = begin; i != end; ++i) numbers[i] += amount;
    };
    const auto add = [] __device__(std::uint8_t i, int* numbers, int amount) { numbers[i] += amount; };
    const auto total_so_far = [] __device__(int i, int* numbers, int) { numbers[i + 1] += numbers[i]; };
    const auto work = ex::just(array.data(), 2) | ex::continues_on(gpu.get_scheduler()) |
                      ex::bulk_chunked(ex::par, 255, add_range) | ex::bulk_chunked(ex::seq, 255, add_range) |
                      ex::bulk_unchunked(ex::par_unseq, std::uint8_t{255}, add) |
                      ex::bulk(ex::seq, 254, total_so_far);
    expect(ex::sync_wait(work) == std::tuple(array.data(), 2), "the values pass through");
    const std::vector<int> result = read(gpu, array);
    for (std::size_t i = 0; i < result.size(); ++i)
        expect(result[i] == 6 * static_cast<int>(i + 1), "a sequential bulk goes in order");
}

void consecutive_steps_do_not_wait(ex::cuda_context& gpu) {
    const shared_number gate;
    const ex::cuda_array<int> array = upload(gpu, std::vector<int>{3, 1, 2});
    const auto start = ex::schedule(gpu.get_scheduler());
    const auto add = ex::bulk(ex::par, 3, add_one{array.data()});
    std::vector<cudaStream_t> streams;
    const auto note = ex::cuda_enqueue([&](cudaStream_t stream) { streams.push_back(stream); });
    // The first kernel ends only when the last step has been queued.
    ex::sync_wait(start | ex::bulk(ex::par, 1, wait_at{gate.value}) | note | add |
                  ex::cuda_enqueue(ex::repeat(start | add | note, 2)) |
                  ex::cuda_enqueue([&](cudaStream_t /*stream*/) { gate.value->store(1); }) |
                  ex::cuda_enqueue(ex::sort(gpu.get_scheduler(), array.span())) | note);
    expect(gate.value->load() == 2, "later steps are queued while the first still runs");
    expect(streams == std::vector(4, streams[0]), "consecutive steps share one stream");
    expect(read(gpu, array) == std::vector{4, 5, 6}, "they run in order");
}

void repeat_queues_its_rounds_together(ex::cuda_context& gpu) {
    const ex::cuda_array<int> array = upload(gpu, std::vector<int>{0});
    const auto add = ex::bulk(ex::par, 1, add_one{array.data()});
    const auto start = ex::schedule(gpu.get_scheduler());

    const shared_number gate;
    int rounds = 0;
    const auto open_in_second_round = ex::cuda_enqueue([&](cudaStream_t /*stream*/) {
        if (++rounds == 2) gate.value->store(1);
    });
    const auto wait_in_first_round = [value = gate.value, count = array.data()] __device__(int i) {
        if (*count == 0) wait_at{value}(i);
    };
    ex::sync_wait(
        ex::repeat(start | ex::bulk(ex::par, 1, wait_in_first_round) | add | open_in_second_round, 1'000));
    expect(gate.value->load() == 2 && read(gpu, array)[0] == 1'000,
           "a round does not wait for the one before it");

    ex::sync_wait(ex::on(gpu.get_scheduler(), ex::repeat(ex::repeat(ex::just() | add, 3), 4)));
    ex::sync_wait(ex::repeat(start | add, 0));
    expect(read(gpu, array)[0] == 1'012, "loops nest, and may be empty");

    int on_host = 0;
    ex::sync_wait(ex::repeat(start | ex::then([&] { ++on_host; }) | add, 3));
    expect(on_host == 3 && read(gpu, array)[0] == 1'015, "ordinary code in a loop runs in every round");
}

void branches_have_their_own_streams(ex::cuda_context& gpu) {
    const shared_number gate;
    const ex::cuda_array<int> array = upload(gpu, std::vector<int>{0});
    const auto start = ex::schedule(gpu.get_scheduler());
    const auto open = [value = gate.value] __device__(int) { value->store(1); };
    // The second branch begins only when the first has been queued, so on one stream it would never run.
    ex::event is_queued;
    const auto waits = start | ex::bulk(ex::par, 1, wait_at{gate.value}) |
                       ex::cuda_enqueue([&](cudaStream_t /*stream*/) { is_queued.set(); });
    const auto opens = is_queued.wait() | ex::continues_on(gpu.get_scheduler()) | ex::bulk(ex::par, 1, open);
    ex::sync_wait(ex::when_all(waits, opens) | ex::bulk(ex::par, 1, add_one{array.data()}));
    expect(gate.value->load() == 2, "one branch runs while the other waits");
    expect(read(gpu, array)[0] == 1, "a bulk after when_all is on the GPU too");
}

ex::task<int> await_gpu(ex::cuda_context& gpu, wait_at waiting, ex::thread_pool& pool) {
    auto work = ex::schedule(gpu.get_scheduler()) | ex::bulk(ex::par, 1, waiting);
    co_await std::move(work);
    co_return pool.get_scheduler().running_in_this_thread() ? 1 : 0;
}

void no_worker_waits_for_the_gpu(ex::cuda_context& gpu) {
    const shared_number gate;
    ex::thread_pool pool{1};
    auto opens = ex::schedule_after(pool.get_scheduler(), 20ms) | ex::continues_on(gpu.get_scheduler()) |
                 ex::then([&] { gate.value->store(1); });
    const auto result = ex::sync_wait(
        ex::when_all(ex::starts_on(pool.get_scheduler(), await_gpu(gpu, {gate.value}, pool)), opens));
    expect(gate.value->load() == 2, "the pool and the context's thread are free while a kernel runs");
    expect(result == std::tuple(1), "a task goes on where it was");
}

void ordinary_code_runs_on_the_contexts_thread(ex::cuda_context& gpu) {
    const auto scheduler = gpu.get_scheduler();
    const ex::cuda_array<int> array = upload(gpu, std::vector<int>{0});
    const auto add = ex::schedule(scheduler) | ex::bulk(ex::par, 1, add_one{array.data()});
    const auto look = [&] { return scheduler.running_in_this_thread() ? read(gpu, array)[0] : -1; };
    expect(ex::sync_wait(add | ex::then(look)) == std::tuple(1),
           "then sees the results, and may itself wait for the GPU");

    int items = 0;
    ex::sync_wait(ex::schedule(ex::any_scheduler(scheduler)) | ex::bulk(ex::par, 3, [&](int) { ++items; }));
    expect(items == 3, "behind any_scheduler, bulk is an ordinary loop");
    expect(ex::sync_wait(add | ex::let_value([] { return ex::sleep_for(1ms); })).has_value(),
           "timers work after it");
    expect(ex::sync_wait(ex::timeout(add, 1h)).has_value(), "so does timeout");
}

/// The function `x -> factor * x + offset`. Joining two is associative, and their order matters.
struct line {
    unsigned factor, offset;
    bool operator==(const line&) const = default;
};

struct one_then_other {
    __host__ __device__ line operator()(line first, line second) const {
        return {second.factor * first.factor, second.factor * first.offset + second.offset};
    }
};

void reduce_keeps_the_order(ex::cuda_context& gpu) {
    std::mt19937 random(1);  // NOLINT: seeded
    for (const std::size_t size : {0U, 1U, 7U, 8U, 9U, 2'047U, 2'048U, 2'049U, 30'001U}) {
        std::vector<line> lines(size);
        for (line& each : lines)
            each = {static_cast<unsigned>(random()) | 1U, static_cast<unsigned>(random())};
        const ex::cuda_array<line> array = upload(gpu, lines);
        const auto total =
            ex::sync_wait(ex::reduce(gpu.get_scheduler(), array.span(), line{3, 5}, one_then_other()));
        expect(total == std::tuple(std::accumulate(lines.begin(), lines.end(), line{3, 5}, one_then_other())),
               "reduce equals a plain loop");
    }

    const ex::cuda_array<std::uint8_t> bytes = upload(gpu, std::vector<std::uint8_t>(2'048 * 2'048 + 1, 200));
    expect(ex::sync_wait(ex::reduce(gpu.get_scheduler(), bytes.span(), 1LL)) ==
               std::tuple(200LL * (2'048 * 2'048 + 1) + 1),
           "the sum has the type of its first value, through three passes");

    const ex::cuda_array<int> numbers = upload(gpu, std::vector{4, 9, 2});
    const auto larger = [] __device__(int a, int b) { return a > b ? a : b; };
    const auto subtract = [data = numbers.data()] __device__(int i, int most) { data[i] -= most; };
    ex::sync_wait(ex::reduce(gpu.get_scheduler(), numbers.span(), 0, larger) |
                  ex::bulk(ex::par, 3, subtract));
    expect(read(gpu, numbers) == std::vector{-5, 0, -7}, "a later step gets the sum");
}

void sort_equals_the_standard_one(ex::cuda_context& gpu) {
    std::mt19937 random(2);  // NOLINT: seeded
    for (const std::size_t size : {0U, 1U, 2U, 7U, 8U, 9U, 16U, 17U, 33U, 2'048U, 2'049U, 20'001U}) {
        std::vector<int> numbers(size);
        for (int& each : numbers) each = static_cast<int>(random() % 1'000);
        const ex::cuda_array<int> array = upload(gpu, numbers);
        ex::sync_wait(ex::sort(gpu.get_scheduler(), array.span()));
        std::sort(numbers.begin(), numbers.end());
        expect(read(gpu, array) == numbers, "sort is by < as the default");
        ex::sync_wait(
            ex::sort(gpu.get_scheduler(), array.span(), [] __device__(int a, int b) { return a > b; }));
        std::reverse(numbers.begin(), numbers.end());
        expect(read(gpu, array) == numbers, "sort takes a comparison");
    }
}

void managed_memory_counts_as_the_devices(ex::cuda_context& gpu) {
    void* memory = nullptr;
    ex::check_cuda(cudaMallocManaged(&memory, 2 * sizeof(int)), "allocating");
    const std::span<int> numbers(static_cast<int*>(memory), 2);
    numbers[0] = 2, numbers[1] = 1;
    ex::sync_wait(ex::sort(gpu.get_scheduler(), numbers));
    expect(numbers[0] == 1 && numbers[1] == 2, "managed memory can be sorted");
    ex::check_cuda(cudaFree(memory), "freeing");
}

void a_stop_skips_what_is_not_queued(ex::cuda_context& gpu) {
    const ex::cuda_array<int> array = upload(gpu, std::vector<int>{0});
    const auto add = ex::bulk(ex::par, 1, add_one{array.data()});
    const auto start = ex::schedule(gpu.get_scheduler());
    ex::inplace_stop_source source;
    const auto request = ex::cuda_enqueue([&](cudaStream_t /*stream*/) { source.request_stop(); });
    expect(!ex::sync_wait(start | add | request | add, source.get_token()), "the operation is stopped");
    expect(!ex::sync_wait(start | add, source.get_token()), "nothing is queued after the request");
    expect(read(gpu, array)[0] == 1, "what was queued has run, and the rest has not");
    expect(!failure_of<ex::timeout_error>(ex::timeout(ex::repeat(start | add), 20ms)).empty(),
           "an endless loop can be stopped");
}

void queuing_does_not_run_far_ahead(ex::cuda_context& gpu) {
    const shared_number gate;
    std::atomic<int> queued = 0;
    const auto start = ex::schedule(gpu.get_scheduler());
    const auto count = ex::cuda_enqueue([&](cudaStream_t /*stream*/) { ++queued; });
    const auto look_and_open = [&] {
        const int so_far = queued;
        gate.value->store(1);
        return so_far;
    };
    const auto work = start | ex::bulk(ex::par, 1, wait_at{gate.value}) |
                      ex::cuda_enqueue(ex::repeat(start | count, 2'000));
    const auto [ahead] =
        ex::sync_wait(ex::when_all(work, ex::sleep_for(50ms) | ex::then(look_and_open))).value();
    expect(ahead <= 256 && queued == 2'000, "at most 256 steps are queued at a time");
}

void bad_arguments_are_errors(ex::cuda_context& gpu) {
    const auto scheduler = gpu.get_scheduler();
    const auto start = ex::schedule(scheduler);
    const ex::cuda_array<int> array = upload(gpu, std::vector{1, 2});
    std::vector<int> host{5, 6}, shorter{7};
    const auto refused = [](auto sender, const char* part) {
        expect(failure_of<std::logic_error>(std::move(sender)).find(part) != std::string::npos, part);
    };
    refused(ex::reduce(scheduler, host, 0), "ex::reduce: the range is not in device memory");
    refused(ex::sort(scheduler, host), "ex::sort: the range is not in device memory");
    refused(start | ex::copy_to_device(array.span(), host), "the target is not in device memory");
    refused(start | ex::copy_to_host(host, array.span()), "the source is not in device memory");
    refused(start | ex::copy_to_host(array.span(), shorter), "shorter");
    const shared_number pinned;
    const std::span<int> on_host(reinterpret_cast<int*>(pinned.value), 1);
    refused(start | ex::copy_to_device(shorter, on_host), "the target is not in device memory");
    refused(start | ex::copy_to_host(on_host, shorter), "the source is not in device memory");
    refused(ex::sort(scheduler, on_host), "ex::sort: the range is not in device memory");
    refused(start | ex::bulk(ex::par, std::uint64_t{1} << 40, [] __device__(std::uint64_t) {}),
            "too many items");
    expect(read(gpu, array) == std::vector{1, 2} && host == std::vector{5, 6} && shorter[0] == 7,
           "nothing was written");

    cudaError_t code = cudaSuccess;
    try {
        const ex::cuda_array<char> huge(gpu, PTRDIFF_MAX);
    } catch (const ex::cuda_error& error) {
        code = error.code();
    }
    expect(code == cudaErrorMemoryAllocation, "too much memory is an error");
    try {
        const ex::cuda_context missing(1'000);
    } catch (const ex::cuda_error& error) {
        code = error.code();
    }
    expect(code == cudaErrorInvalidDevice, "so is a device that is not there");
}

void a_failure_waits_for_the_steps_before_it(ex::cuda_context& gpu) {
    const shared_number gate;
    const auto fail = [&](cudaStream_t /*stream*/) {
        gate.value->store(1);
        return cudaErrorInvalidValue;
    };
    const std::string text =
        failure_of<ex::cuda_error>(ex::schedule(gpu.get_scheduler()) |
                                   ex::bulk(ex::par, 1, wait_at{gate.value}) | ex::cuda_enqueue(fail));
    expect(text.ends_with(cudaGetErrorString(cudaErrorInvalidValue)), "the error has CUDA's text");
    expect(gate.value->load() == 2, "the kernel before it has ended");
}

void the_context_waits_for_its_work() {
    const shared_number gate;
    ex::counting_scope scope;
    std::thread opener;
    {
        ex::cuda_context gpu;
        ex::spawn(ex::schedule(gpu.get_scheduler()) | ex::bulk(ex::par, 1, wait_at{gate.value}) |
                      ex::upon_error([](auto&&) noexcept {}),
                  scope.get_token());
        opener = std::thread([&] {
            std::this_thread::sleep_for(20ms);
            gate.value->store(1);
        });
    }
    expect(gate.value->load() == 2, "the destructor waits for the kernel");
    ex::sync_wait(scope.join());
    opener.join();
}

/// This is last, because CUDA cannot be used again in the process.
void everything_completes_after_a_failed_kernel(ex::cuda_context& gpu) {
    const auto start = ex::schedule(gpu.get_scheduler());
    const auto nothing = ex::bulk(ex::par, 1, [] __device__(int) {});
    const auto crashes = start | ex::bulk(ex::par, 1, [] __device__(int) { __trap(); }) | nothing;
    const auto endless = ex::unstoppable(ex::repeat(start | nothing));
    const std::string text = failure_of<ex::cuda_error>(ex::when_all(crashes, endless));
    const cudaError_t code = cudaDeviceSynchronize();
    expect(code != cudaSuccess && text.ends_with(cudaGetErrorString(code)),
           "the failure ends the other branch too");
    expect(!failure_of<ex::cuda_error>(start | nothing).empty(), "later work fails too");
}

}  // namespace cuda_test

int main() {
    using namespace cuda_test;
#ifdef __CUDACC__
    // Loading a kernel later would wait for those that wait at a gate, as docs/reference/gpu.md says.
    setenv("CUDA_MODULE_LOADING", "EAGER", 1);
#endif
    if (int devices = 0; cudaGetDeviceCount(&devices) != cudaSuccess) {
        std::puts("skipped: there is no GPU");
        return 77;
    }
    ex::cuda_context gpu;
    bulk_runs_every_item_once(gpu);
    every_form_of_bulk_is_a_step(gpu);
    consecutive_steps_do_not_wait(gpu);
    repeat_queues_its_rounds_together(gpu);
    branches_have_their_own_streams(gpu);
    no_worker_waits_for_the_gpu(gpu);
    ordinary_code_runs_on_the_contexts_thread(gpu);
    reduce_keeps_the_order(gpu);
    sort_equals_the_standard_one(gpu);
    managed_memory_counts_as_the_devices(gpu);
    a_stop_skips_what_is_not_queued(gpu);
    queuing_does_not_run_far_ahead(gpu);
    bad_arguments_are_errors(gpu);
    a_failure_waits_for_the_steps_before_it(gpu);
    the_context_waits_for_its_work();
    everything_completes_after_a_failed_kernel(gpu);
}
