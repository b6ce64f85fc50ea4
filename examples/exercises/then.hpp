// Exercise: write `then`. Check it with
//
//     cmake -P examples/exercises/check.cmake then
//
// then(child, function) sends what `function` returns when it is given the values of `child`: no values if
// it returns void, and an error if it throws. The sender is written; its receiver is yours.
#pragma once

#include <exception>
#include <optional>
#include <stop_token>
#include <tuple>
#include <type_traits>
#include <utility>

namespace mine {

template <class Result>
using as_tuple = std::conditional_t<std::is_void_v<Result>, std::tuple<>, std::tuple<Result>>;

template <class Function, class Receiver>
struct then_receiver {
    template <class... Values>
    void set_value(Values&&...) noexcept {
        // TODO: call the function, and complete `next` with what comes of it.
    }

    void set_error(std::exception_ptr) noexcept {
        // TODO
    }

    void set_stopped() noexcept {
        // TODO
    }

    std::stop_token get_stop_token() const noexcept {
        return {};  // TODO
    }

    Function function;
    Receiver next;
};

template <class Child, class Function>
struct then_sender {
    using value_tuple =
        as_tuple<decltype(std::apply(std::declval<Function>(), std::declval<typename Child::value_tuple>()))>;

    template <class Receiver>
    auto connect(Receiver receiver) && {
        return std::move(child).connect(
            then_receiver<Function, Receiver>{std::move(function), std::move(receiver)});
    }

    Child child;
    Function function;
};

template <class Child, class Function>
then_sender<Child, Function> then(Child child, Function function) {
    return {std::move(child), std::move(function)};
}

}  // namespace mine
