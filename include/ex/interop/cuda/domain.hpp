// The domain of cuda_context's scheduler. It turns algorithms into steps, and joins those that are
// consecutive.
//
//     schedule(gpu) | bulk(a) | bulk(b) | then(f) | bulk(c)
//
// becomes one sender with the steps a and b, then `then` as it is, and then another sender with the step c.
// Each such sender has a stream of its own, and that is all that it takes for the branches of a when_all to
// have theirs.
#pragma once

#include <type_traits>
#include <utility>

#include <ex/algorithms/bulk.hpp>
#include <ex/algorithms/just.hpp>
#include <ex/flow/repeat.hpp>
#include <ex/interop/cuda/bulk.hpp>
#include <ex/interop/cuda/reduce.hpp>
#include <ex/interop/cuda/sender.hpp>
#include <ex/interop/cuda/sort.hpp>
#include <ex/interop/cuda/steps.hpp>
#include <ex/parallel/reduce.hpp>
#include <ex/parallel/sort.hpp>

namespace ex::cuda_detail {

template <class Sender, class... Tags>
concept made_by = bool((std::is_same_v<tag_of_t<Sender>, Tags> || ...));

template <class Sender>
concept any_bulk = made_by<Sender, bulk_t, bulk_chunked_t, bulk_unchunked_t>;

/// The sender is steps on the device, with nothing but `Start` before them.
template <class Sender, class Start>
concept steps_after = made_by<Sender, cuda_enqueue_t> && std::is_same_v<decltype(Sender::child), Start>;

using schedule_on_device = schedule_result_t<cuda_context::scheduler_type>;

template <class Sender>
concept only_steps =
    steps_after<Sender, schedule_on_device> || steps_after<Sender, std::invoke_result_t<just_t>>;

template <class Sender, class Step>
auto append_step(Sender before, Step step) {
    if constexpr (made_by<Sender, cuda_enqueue_t>) {
        using both = step_pair<decltype(Sender::data), Step>;
        return device_sender<both, decltype(Sender::child)>{
            {both{std::move(before.data), std::move(step)}, std::move(before.child)}};
    } else {
        return device_sender<Step, Sender>{{std::move(step), std::move(before)}};
    }
}

/// One device_sender for all the steps at the end of `sender`. If there are none, the sender as it is.
template <class Sender>
auto join_steps(Sender sender) {
    if constexpr (any_bulk<Sender>) {
        auto& [policy, count, function] = sender.data;
        using step = bulk_step<kit::allows_threads<decltype(policy)>, made_by<Sender, bulk_chunked_t>,
                               decltype(count), decltype(function)>;
        return cuda_detail::append_step(cuda_detail::join_steps(std::move(sender.child)),
                                        step{count, std::move(function)});
    } else if constexpr (made_by<Sender, cuda_enqueue_t>) {
        return cuda_detail::append_step(cuda_detail::join_steps(std::move(sender.child)),
                                        std::move(sender.data));
    } else if constexpr (made_by<Sender, reduce_t, sort_t>) {
        using data = decltype(Sender::data);
        using step = std::conditional_t<made_by<Sender, reduce_t>, reduce_step<data>, sort_step<data>>;
        const auto start = ex::schedule(sender.data.scheduler);
        return cuda_detail::append_step(start, step{std::move(sender.data)});
    } else if constexpr (!made_by<Sender, repeat_t>) {
        return sender;
    } else if constexpr (only_steps<decltype(cuda_detail::join_steps(std::move(sender.child)))>) {
        auto round = cuda_detail::join_steps(std::move(sender.child));
        return cuda_detail::append_step(
            round.child, repeated_step<decltype(round.data)>{std::move(round.data), sender.data});
    } else {
        return sender;  // each round has ordinary code in it, which must wait for the GPU
    }
}

struct cuda_domain {
    static constexpr bool runs_on_a_device = true;

    template <class Sender, class Env>
        requires any_bulk<Sender> || made_by<Sender, cuda_enqueue_t, reduce_t, sort_t, repeat_t>
    static auto transform_sender(set_value_t /*pass*/, Sender&& sender, const Env& /*env*/) {
        return cuda_detail::join_steps(std::forward<Sender>(sender));
    }
};

}  // namespace ex::cuda_detail
