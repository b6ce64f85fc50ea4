// Exercise: write `when_all` for two senders. Check it with
//
//     cmake -P examples/exercises/check.cmake when_all
//
// It completes once, when both children have, and they may do so on different threads. It sends the first
// error if there was one, else stopped if a child was stopped, else the left values and then the right.
#pragma once

#include <atomic>
#include <cstddef>
#include <exception>
#include <optional>
#include <stop_token>
#include <tuple>
#include <utility>

#include <ex/execution.hpp>

namespace mine {

/// What the two children share.
template <class LeftTuple, class RightTuple, class Receiver>
struct when_all_state {
    explicit when_all_state(Receiver final_receiver) : receiver(std::move(final_receiver)) {}

    /// A child has failed. It calls arrive() next.
    void record_error(std::exception_ptr) noexcept {
        // TODO
    }

    /// A child has stored its values or recorded its error, or has been stopped.
    void arrive() noexcept {
        // TODO: if this child is the last, complete `receiver`.
    }

    void send_values() noexcept {
        const auto with_left = [this](auto&... left) {
            const auto with_right = [&](auto&... right) {
                receiver.set_value(std::move(left)..., std::move(right)...);
            };
            std::apply(with_right, *std::get<1>(values));
        };
        std::apply(with_left, *std::get<0>(values));
    }

    Receiver receiver;
    std::tuple<std::optional<LeftTuple>, std::optional<RightTuple>> values;
    // TODO: what else do the children share?
};

template <std::size_t Index, class State>
struct child_receiver {
    template <class... Values>
    void set_value(Values&&... values) noexcept {
        try {
            std::get<Index>(state->values).emplace(std::forward<Values>(values)...);
        } catch (...) {
            state->record_error(std::current_exception());
        }
        state->arrive();
    }

    void set_error(std::exception_ptr error) noexcept {
        state->record_error(std::move(error));
        state->arrive();
    }

    void set_stopped() noexcept { state->arrive(); }
    std::stop_token get_stop_token() const noexcept { return state->receiver.get_stop_token(); }

    State* state;
};

template <class Left, class Right, class Receiver>
class when_all_operation : ex::immovable {
public:
    when_all_operation(Left left, Right right, Receiver receiver)
        : state_(std::move(receiver)),
          left_(std::move(left).connect(child_receiver<0, state>{&state_})),
          right_(std::move(right).connect(child_receiver<1, state>{&state_})) {}

    void start() noexcept {
        // TODO
    }

private:
    using state = when_all_state<typename Left::value_tuple, typename Right::value_tuple, Receiver>;

    state state_;
    ex::connect_result_t<Left, child_receiver<0, state>> left_;
    ex::connect_result_t<Right, child_receiver<1, state>> right_;
};

template <class Left, class Right>
struct when_all_sender {
    using value_tuple = decltype(std::tuple_cat(std::declval<typename Left::value_tuple>(),
                                                std::declval<typename Right::value_tuple>()));

    template <class Receiver>
    when_all_operation<Left, Right, Receiver> connect(Receiver receiver) && {
        return {std::move(left), std::move(right), std::move(receiver)};
    }

    Left left;
    Right right;
};

template <class Left, class Right>
when_all_sender<Left, Right> when_all(Left left, Right right) {
    return {std::move(left), std::move(right)};
}

}  // namespace mine
