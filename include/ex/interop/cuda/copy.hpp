// Copies between ordinary memory and the GPU's, as steps.
//
//     ex::schedule(gpu) | ex::copy_to_device(input, data.span()) | ex::bulk(...)
//                       | ex::copy_to_host(data.span(), output)
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <ranges>
#include <span>
#include <stdexcept>
#include <type_traits>
#include <utility>

#include <ex/interop/cuda/domain.hpp>
#include <ex/interop/cuda/stream.hpp>

namespace ex::cuda_detail {

/// It is its own pipe form, because the kit's would keep a copy of each range.
struct copy_step : sender_adaptor_closure<copy_step> {
    std::span<const std::byte> from;
    std::span<std::byte> to;
    bool is_to_device;

    template <sender Sender>
    auto operator()(Sender before) const {
        return cuda_detail::append_step(std::move(before), *this);
    }

    template <class Values>
    Values operator()(stream& queue, Values values) const {
        if (to.size() < from.size())
            throw std::invalid_argument("ex: the target of a copy is shorter than its source");
        // A copy to ordinary memory returns only when it is done, and CUDA would spin until then.
        if (!is_to_device && !from.empty() &&
            cuda_detail::attributes_of(to.data()).type == cudaMemoryTypeUnregistered)
            queue.wait();
        queue.begin_step();
        if (from.empty()) return values;
        queue.require_device_memory(
            is_to_device ? to.data() : from.data(),
            is_to_device ? "ex::copy_to_device: the target" : "ex::copy_to_host: the source");
        ex::check_cuda(
            cudaMemcpyAsync(to.data(), from.data(), from.size(), cudaMemcpyDefault, queue.handle()),
            "copying");
        return values;
    }
};

/// A temporary vector would be gone before the copy runs.
template <class Range>
concept lasting_array = std::ranges::contiguous_range<Range> && std::ranges::borrowed_range<Range> &&
                        std::is_trivially_copyable_v<std::ranges::range_value_t<Range>>;

template <class From, class To>
concept copies_to = lasting_array<From> && lasting_array<To> &&
                    std::is_same_v<std::ranges::range_value_t<From>&, std::ranges::range_reference_t<To>>;

template <bool IsToDevice>
struct copy_adaptor {
    template <class From, class To>
        requires copies_to<From, To>
    [[nodiscard]] copy_step operator()(From&& from, To&& to) const noexcept {
        return {{}, std::as_bytes(std::span(from)), std::as_writable_bytes(std::span(to)), IsToDevice};
    }

    template <sender Sender, class From, class To>
        requires copies_to<From, To>
    [[nodiscard]] auto operator()(Sender before, From&& from, To&& to) const {
        return (*this)(from, to)(std::move(before));
    }
};

}  // namespace ex::cuda_detail

namespace ex {

/// `copy_to_device(sender, from, to)` copies all of `from` into device memory. The sender's values pass
/// through.
struct copy_to_device_t : cuda_detail::copy_adaptor<true> {};
inline constexpr copy_to_device_t copy_to_device{};

/// `copy_to_host(sender, from, to)` copies all of `from` out of device memory. The sender's values pass
/// through.
struct copy_to_host_t : cuda_detail::copy_adaptor<false> {};
inline constexpr copy_to_host_t copy_to_host{};

}  // namespace ex
