// `let_value` chooses the next piece of asynchronous work from the result of the one before.

#include <exception>
#include <iostream>
#include <optional>
#include <stop_token>
#include <string>
#include <tuple>
#include <utility>

#include <ex/execution.hpp>

namespace mine {

/// The sender that `Function` returns when it is given the values of `Child`.
template <class Child, class Function>
using chosen_sender =
    decltype(std::apply(std::declval<Function>(), std::declval<typename Child::value_tuple&>()));

/// Passes on everything to a receiver that stays where it is.
template <class Receiver>
struct receiver_reference {
    template <class... Values>
    void set_value(Values&&... values) noexcept {
        target->set_value(std::forward<Values>(values)...);
    }
    void set_error(std::exception_ptr error) noexcept { target->set_error(std::move(error)); }
    void set_stopped() noexcept { target->set_stopped(); }
    std::stop_token get_stop_token() const noexcept { return target->get_stop_token(); }

    Receiver* target;
};

template <class Child, class Function, class Receiver>
class let_operation : ex::immovable {
public:
    let_operation(Child child, Function function, Receiver receiver)
        : function_(std::move(function)),
          receiver_(std::move(receiver)),
          first_(std::move(child).connect(first_receiver{{&receiver_}, this})) {}

    void start() noexcept { first_.start(); }

private:
    using second_receiver = receiver_reference<Receiver>;

    struct first_receiver : receiver_reference<Receiver> {
        template <class... Values>
        void set_value(Values&&... values) noexcept {
            parent->start_second(std::forward<Values>(values)...);
        }

        let_operation* parent;
    };

    template <class... Values>
    void start_second(Values&&... values) noexcept {
        std::exception_ptr error;
        try {
            values_.emplace(std::forward<Values>(values)...);
            second_.emplace(ex::emplacer{[this] {
                return std::apply(std::move(function_), *values_).connect(second_receiver{&receiver_});
            }});
        } catch (...) {
            error = std::current_exception();
        }
        if (second_) {
            second_->start();
        } else {
            receiver_.set_error(std::move(error));
        }
    }

    Function function_;
    Receiver receiver_;
    ex::connect_result_t<Child, first_receiver> first_;
    std::optional<typename Child::value_tuple> values_;
    std::optional<ex::connect_result_t<chosen_sender<Child, Function>, second_receiver>> second_;
};

template <class Child, class Function>
struct let_sender {
    using value_tuple = typename chosen_sender<Child, Function>::value_tuple;

    template <class Receiver>
    let_operation<Child, Function, Receiver> connect(Receiver receiver) && {
        return {std::move(child), std::move(function), std::move(receiver)};
    }

    Child child;
    Function function;
};

template <class Child, class Function>
let_sender<Child, Function> let_value(Child child, Function function) {
    return {std::move(child), std::move(function)};
}

}  // namespace mine

int main() {
    ex::thread_pool pool{1};

    auto work = mine::let_value(ex::just(std::string("a borrowed sentence")), [&](std::string& text) {
        // This runs later, on another thread. `text` is still alive: the operation holds it.
        return ex::schedule(pool.get_scheduler()) | ex::then([&text] { return text.size(); });
    });

    auto [length] = ex::sync_wait(std::move(work)).value();
    std::cout << length << " characters\n";
}
