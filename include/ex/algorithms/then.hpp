// then calls a function with the values that its child sends, and sends what the function returns.
//
//     ex::just(6, 7) | ex::then([](int a, int b) { return a * b; })   // sends 42
//
// upon_error and upon_stopped do the same with an error or a stop, and so turn it into a value. The other
// completions pass through, and an exception from the function becomes an error.
#pragma once

#include <type_traits>
#include <utility>

#include <ex/kit/algorithm.hpp>
#include <ex/kit/attributes.hpp>
#include <ex/kit/claim.hpp>
#include <ex/kit/operation_base.hpp>
#include <ex/kit/user_code.hpp>

namespace ex {
namespace detail {

/// Goes to the child, carrying the function and our own receiver. No operation of our own is needed.
template <class Function, class Receiver, class Channel>
struct then_receiver {
    using receiver_concept = receiver_tag;
    EX_NO_UNIQUE_ADDRESS Function function;
    EX_NO_UNIQUE_ADDRESS Receiver receiver;

    template <class... Values>
        requires(!std::is_same_v<Channel, set_value_t>) || invocable<Function, Values...>
    void set_value(Values&&... values) && noexcept {
        complete(ex::set_value, std::forward<Values>(values)...);
    }
    template <class Error>
    void set_error(Error&& error) && noexcept {
        complete(ex::set_error, std::forward<Error>(error));
    }
    void set_stopped() && noexcept { complete(ex::set_stopped); }
    last_child_env_t<Receiver> get_env() const noexcept { return detail::last_child_env(receiver); }

    template <class Arrived, class... Args>
    void complete([[maybe_unused]] Arrived pass_on, Args&&... args) noexcept {
        if constexpr (std::is_same_v<Arrived, Channel>) {
            detail::send_result_of(receiver, std::move(function), std::forward<Args>(args)...);
        } else {
            pass_on(std::move(receiver), std::forward<Args>(args)...);
        }
    }
};

/// The same again, for types: what becomes of a completion on `Channel`.
template <class Tag, class Channel, class Function>
struct then_rule {
    using channel = Channel;

    template <class... Args>
    static auto rewrite(Channel (*)(Args...)) {
        if constexpr (invocable<Function, Args...>) {
            return merge_t<completion_signatures<value_signature_t<invoke_result_t<Function, Args...>>>,
                           exception_unless<nothrow_invocable<Function, Args...>>>{};
        } else {
            return detail::why_not_callable<Tag, Function, Channel(Args...), Args...>();
        }
    }
};

template <class Tag, class Channel, class Function, class Child>
struct [[nodiscard]] then_sender
    : with_value_tuple<rewrite_t<signatures_t<Child>, then_rule<Tag, Channel, Function>>> {
    using sender_concept = sender_tag;
    using rule = then_rule<Tag, Channel, Function>;
    template <class Receiver>
    using child_receiver = then_receiver<Function, Receiver, Channel>;
    static constexpr bool completes_where_started = detail::completes_where_started<Child>;

    EX_NO_UNIQUE_ADDRESS Tag tag;
    EX_NO_UNIQUE_ADDRESS Function function;
    Child child;

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        return rewrite_t<child_signatures_t<member_t<Self, Child>, Env...>, rule>{};
    }

    template <receiver Receiver>
    auto connect(Receiver receiver) && noexcept(
        nothrow_connect_with_data<child_receiver<Receiver>, Child, Function>) {
        return detail::connect_with_data<child_receiver<Receiver>>(std::move(child), std::move(function),
                                                                   receiver);
    }

    template <receiver Receiver>
        requires copyable<Function, Child>
    auto connect(Receiver receiver) const& noexcept(
        nothrow_connect_with_data<child_receiver<Receiver>, const Child&, const Function&>) {
        return detail::connect_with_data<child_receiver<Receiver>>(child, function, receiver);
    }

    adaptor_attributes<Child, rule> get_env() const noexcept { return {{ex::get_env(child)}}; }
};

template <class Tag, class Channel>
struct then_adaptor : adaptor<Tag, why::expected_a_sender_and_then_a_function> {
    template <sender Sender, storable Function>
    static constexpr then_sender<Tag, Channel, std::decay_t<Function>, std::decay_t<Sender>> make_sender(
        Sender&& sender, Function&& function) noexcept(nothrow_storable<Sender, Function>) {
        return {{}, {}, std::forward<Function>(function), std::forward<Sender>(sender)};
    }
};

}  // namespace detail

/// `then(sender, f)` sends `f(values...)`.
struct then_t : detail::then_adaptor<then_t, set_value_t> {};
inline constexpr then_t then{};

/// `upon_error(sender, f)` sends `f(error)` as a value if the sender fails.
struct upon_error_t : detail::then_adaptor<upon_error_t, set_error_t> {};
inline constexpr upon_error_t upon_error{};

/// `upon_stopped(sender, f)` sends `f()` as a value if the sender is cancelled.
struct upon_stopped_t : detail::then_adaptor<upon_stopped_t, set_stopped_t> {};
inline constexpr upon_stopped_t upon_stopped{};

}  // namespace ex
