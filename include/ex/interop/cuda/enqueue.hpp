// cuda_enqueue adds work to the stream of the steps before it, so the host does not wait in between.
//
//     fill | ex::cuda_enqueue(ex::sort(gpu, keys))
//     fill | ex::cuda_enqueue([=](cudaStream_t stream) { my_kernel<<<blocks, 256, 0, stream>>>(keys); })
#pragma once

#include <cuda_runtime.h>

#include <tuple>
#include <type_traits>
#include <utility>

#include <ex/interop/cuda/domain.hpp>
#include <ex/interop/cuda/sender.hpp>
#include <ex/interop/cuda/steps.hpp>

namespace ex::cuda_detail {

template <class Function>
struct function_step {
    Function function;

    template <class Values>
    Values operator()(stream& queue, Values values) const {
        queue.begin_step();
        const auto call = [&](const auto&... value) { return function(queue.handle(), value...); };
        using result = decltype(std::apply(call, values));
        static_assert(std::is_void_v<result> || std::is_same_v<result, cudaError_t>,
                      "the function of cuda_enqueue must return nothing or a cudaError_t: check any other "
                      "status in it");
        if constexpr (std::is_void_v<result>) {
            std::apply(call, values);
        } else {
            ex::check_cuda(std::apply(call, values), "queuing work");
        }
        ex::check_cuda(cudaGetLastError(), "queuing work");  // a launch with <<< >>> has no other way to fail
        return values;
    }
};

template <class Work>
concept device_work =
    sender<Work> && steps_after<decltype(cuda_detail::join_steps(std::declval<Work>())), schedule_on_device>;

}  // namespace ex::cuda_detail

namespace ex {

namespace why {
struct expected_a_sender_and_then_work_on_the_gpu_or_a_function_that_takes_a_stream;
}  // namespace why

/// `cuda_enqueue(sender, work)` queues more on the sender's stream. The work is a sender of nothing but steps
/// on the same GPU, whose values are sent, or else a function of the stream and the values, which pass
/// through.
struct cuda_enqueue_t
    : kit::adaptor<cuda_enqueue_t,
                   why::expected_a_sender_and_then_work_on_the_gpu_or_a_function_that_takes_a_stream> {
    template <sender Sender, cuda_detail::device_work Work>
    static auto make_sender(Sender before, Work work) {
        auto joined = cuda_detail::join_steps(std::move(work));
        const int index = cuda_detail::device_of(joined.child, env<>())->index();
        using step = cuda_detail::separate_step<decltype(joined.data)>;
        return cuda_detail::append_step(std::move(before), step{std::move(joined.data), index});
    }

    template <sender Sender, kit::storable Function>
        requires(!sender<Function>)
    static auto make_sender(Sender before, Function function) {
        return cuda_detail::append_step(std::move(before),
                                        cuda_detail::function_step<Function>{std::move(function)});
    }
};
inline constexpr cuda_enqueue_t cuda_enqueue{};

}  // namespace ex
