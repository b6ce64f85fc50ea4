// Exercise: run two functions at the same time. Check it with
//
//     cmake -P examples/exercises/check.cmake two_at_once
//
// Return a sender that calls both functions on the scheduler, so that they can run side by side, and sends
// the left result minus the right. Nothing may happen until the sender is started, which is after this
// function has returned. If a function throws, the sender fails with that exception.
#pragma once

#include <functional>
#include <utility>

#include <ex/extras.hpp>

namespace mine {

template <ex::scheduler Scheduler>
ex::sender auto difference(Scheduler workers, std::function<int()> left, std::function<int()> right) {
    return ex::just(0);  // TODO
}

}  // namespace mine
