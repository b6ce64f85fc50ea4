// An adaptor: `then` puts a receiver of its own in front of the one that it is connected to.

#include <exception>
#include <iostream>
#include <optional>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <tuple>
#include <utility>

#include <ex/execution.hpp>

namespace mine {

template <class Function, class Receiver>
struct then_receiver {
    template <class... Values>
    void set_value(Values&&... values) noexcept {
        std::optional<std::invoke_result_t<Function, Values...>> result;
        std::exception_ptr error;
        try {
            result.emplace(std::move(function)(std::forward<Values>(values)...));
        } catch (...) {
            error = std::current_exception();
        }
        if (result) {
            next.set_value(std::move(*result));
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
    using result =
        decltype(std::apply(std::declval<Function>(), std::declval<typename Child::value_tuple>()));
    using value_tuple = std::tuple<result>;

    template <class Receiver>
    auto connect(Receiver receiver) && {
        using wrapper = then_receiver<Function, Receiver>;
        return std::move(child).connect(wrapper{std::move(function), std::move(receiver)});
    }

    Child child;
    Function function;
};

template <class Child, class Function>
then_sender<Child, Function> then(Child child, Function function) {
    return {std::move(child), std::move(function)};
}

}  // namespace mine

int parse_digit(char text) {
    if (text < '0' || text > '9') throw std::invalid_argument(std::string(1, text) + " is not a digit");
    return text - '0';
}

int square(int number) {
    std::cout << "squaring " << number << '\n';
    return number * number;
}

int main() {
    for (const char text : {'9', 'x'}) {
        try {
            auto [area] = ex::sync_wait(mine::then(mine::then(ex::just(text), parse_digit), square)).value();
            std::cout << "value: " << area << '\n';
        } catch (const std::invalid_argument& error) {
            std::cout << "error: " << error.what() << '\n';
        }
    }
}
