// A solution to ../then.hpp.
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
    void set_value(Values&&... values) noexcept {
        using result = std::invoke_result_t<Function, Values...>;
        std::optional<as_tuple<result>> results;
        std::exception_ptr error;
        try {
            if constexpr (std::is_void_v<result>) {
                std::move(function)(std::forward<Values>(values)...);
                results.emplace();
            } else {
                results.emplace(std::move(function)(std::forward<Values>(values)...));
            }
        } catch (...) {
            error = std::current_exception();
        }
        if (results) {
            std::apply([this](auto&... each) { next.set_value(std::move(each)...); }, *results);
        } else {
            next.set_error(std::move(error));
        }
    }

    void set_error(std::exception_ptr error) noexcept { next.set_error(std::move(error)); }
    void set_stopped() noexcept { next.set_stopped(); }
    std::stop_token get_stop_token() const noexcept { return next.get_stop_token(); }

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
