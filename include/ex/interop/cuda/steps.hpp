// A step is a piece of work for a stream. It is called as `step(queue, values)`, with a tuple of what the
// step before it sends. It queues its work, and returns a tuple of what it sends itself.
//
// These are the steps that are made of other steps.
#pragma once

#include <stdexcept>
#include <tuple>
#include <utility>

#include <ex/interop/cuda/stream.hpp>

namespace ex::cuda_detail {

template <class First, class Second>
struct step_pair {
    First first;
    Second second;

    template <class Values>
    auto operator()(stream& queue, Values values) {
        return second(queue, first(queue, std::move(values)));
    }
};

template <class Step>
struct repeated_step {
    Step step;
    unsigned long long rounds;

    std::tuple<> operator()(stream& queue, std::tuple<> nothing) {
        for (unsigned long long round = 0; round != rounds; ++round) (void)step(queue, nothing);
        return nothing;
    }
};

/// The steps of a sender that began with a `schedule` of its own. They take no values from before.
template <class Step>
struct separate_step {
    Step step;
    int device_index;

    template <class Values>
    auto operator()(stream& queue, Values /*dropped*/) {
        if (queue.device_index() != device_index)
            throw std::invalid_argument("ex::cuda_enqueue: the work is for another device");
        return step(queue, std::tuple<>());
    }
};

}  // namespace ex::cuda_detail
