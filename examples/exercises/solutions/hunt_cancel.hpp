// The fix for ../hunt_cancel.hpp.
#pragma once

#include <atomic>
#include <exception>
#include <stop_token>
#include <utility>

namespace mine {

struct tally {
    std::atomic<int> values = 0;
    std::atomic<int> errors = 0;
    std::atomic<int> stops = 0;
};

template <class Receiver>
struct counted_receiver {
    template <class... Values>
    void set_value(Values&&... values) noexcept {
        ++counts->values;
        next.set_value(std::forward<Values>(values)...);
    }

    void set_error(std::exception_ptr error) noexcept {
        ++counts->errors;
        next.set_error(std::move(error));
    }

    void set_stopped() noexcept {
        ++counts->stops;
        next.set_stopped();
    }

    // The child sees only this receiver, so a token that is not passed on here never reaches it.
    std::stop_token get_stop_token() const noexcept { return next.get_stop_token(); }

    tally* counts;
    Receiver next;
};

/// Behaves as `child` does, and keeps a tally of how it ended.
template <class Child>
struct counted {
    using value_tuple = typename Child::value_tuple;

    template <class Receiver>
    auto connect(Receiver receiver) && {
        return std::move(child).connect(counted_receiver<Receiver>{counts, std::move(receiver)});
    }

    Child child;
    tally* counts;
};

}  // namespace mine
