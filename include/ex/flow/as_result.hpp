// as_result turns whatever becomes of a sender into a value, which says whether it succeeded.
//
//     ex::result<page> fetched = co_await ex::as_result(fetch(url));
//     if (fetched.has_value()) show(fetched.value());
//
// Since it never fails, it does not stop its siblings in a when_all.
#pragma once

#include <exception>
#include <type_traits>
#include <utility>
#include <variant>

#include <ex/flow/result.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/attributes.hpp>
#include <ex/kit/child_env.hpp>
#include <ex/kit/child_receiver.hpp>
#include <ex/kit/operation_base.hpp>
#include <ex/kit/sender_base.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/stored_completion.hpp>
#include <ex/kit/user_code.hpp>

namespace ex {

struct as_result_t;

namespace why {
struct a_result_holds_one_kind_of_value_so_make_them_agree_or_use_into_variant;
}  // namespace why

namespace detail {

/// The one type that holds any of these errors.
template <class... Errors>
struct one_error : std::type_identity<std::variant<Errors...>> {};
template <class Error>
struct one_error<Error> : std::type_identity<Error> {};
template <>
struct one_error<> : std::type_identity<std::exception_ptr> {};

/// `Set` comes from stored_signatures_t.
template <class Set>
using result_for_t =
    ex::result<single_value_t<Set>, typename kit::gather_t<set_error_t, Set, std::decay_t, one_error>::type>;

template <class Set>
constexpr auto as_result_signatures() {
    if constexpr (!is_signature_set<Set>) {
        return Set{};
    } else if constexpr (kit::count_of<set_value_t, Set> > 1) {
        return mistake<as_result_t,
                       why::a_result_holds_one_kind_of_value_so_make_them_agree_or_use_into_variant,
                       kit::only_t<set_value_t, Set>>{};
    } else {
        return completion_signatures<set_value_t(result_for_t<Set>)>{};
    }
}

template <class Child, class... Env>
using outcomes_t = kit::stored_signatures_t<as_result_t, kit::child_signatures_t<Child, Env...>>;

template <class Child, class... Env>
using as_result_signatures_t = decltype(detail::as_result_signatures<outcomes_t<Child, Env...>>());

template <class Child, class Receiver>
class as_result_operation : public kit::operation_base<Receiver> {
    using outcome = result_for_t<outcomes_t<Child, env_of_t<Receiver>>>;

public:
    using child_receiver = kit::reporting_receiver<as_result_operation, kit::last_child_env_t<Receiver>>;

    as_result_operation(Child&& child, Receiver&& next)
        : as_result_operation::operation_base(std::move(next)),
          child_(ex::connect(std::forward<Child>(child), child_receiver{this})) {}

    void start() & noexcept { ex::start(child_); }

private:
    friend child_receiver;

    kit::last_child_env_t<Receiver> env_for_child() const noexcept {
        return kit::last_child_env(this->receiver);
    }

    template <class Channel, class... Args>
    void child_completed(Channel channel, Args&&... args) noexcept {
        kit::slot<outcome> made;
        const auto make = [&] { (void)made.emplace(channel, std::forward<Args>(args)...); };
        if constexpr (kit::nothrow_storable<Args...>) {
            make();
        } else if (std::exception_ptr error = kit::catch_exception(make)) {
            (void)made.emplace(ex::set_error, std::move(error));
        }
        ex::set_value(std::move(this->receiver), std::move(made.get()));
    }

    connect_result_t<Child, child_receiver> child_;
};

/// For the attributes: each channel of the child leads to a value.
struct every_channel_rule {
    using channel = every_channel_rule;
};

template <class Child, class Out, class... Env>
struct sources<Child, every_channel_rule, Out, Env...> {
    template <class In>
    using if_source =
        std::conditional_t<std::is_same_v<Out, set_value_t> && may_send<signatures_t<Child, Env...>, In>,
                           list<In>, list<>>;

    using type = concat_t<if_source<set_value_t>, if_source<set_error_t>, if_source<set_stopped_t>>;
};

template <class Child>
struct [[nodiscard]] as_result_sender
    : kit::sender_base<as_result_sender<Child>, as_result_signatures_t<Child>, as_result_t, kit::no_data,
                       Child> {
    using as_result_sender::sender_base::connect;

    static constexpr bool completes_where_started = kit::completes_where_started<Child>;

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        return as_result_signatures_t<kit::like_t<Self, Child>, Env...>{};
    }

    template <class Self, class Receiver,
              class Operation = as_result_operation<kit::like_t<Self, Child>, Receiver>>
    static Operation connect(Self&& self, Receiver receiver) noexcept(
        kit::nothrow_connect<Self, Receiver, typename Operation::child_receiver>) {
        return {kit::forward_like<Self>(self.child), std::move(receiver)};
    }

    kit::adaptor_attributes<Child, every_channel_rule> get_env() const noexcept {
        return {{ex::get_env(this->child)}};
    }
};

}  // namespace detail

/// `as_result(sender)` sends a `result` that holds the sender's value, its error or its stop. It has no other
/// completion, and does not allocate. Beyond the standard.
struct as_result_t : detail::wrapping_adaptor<as_result_t, detail::as_result_sender> {};
inline constexpr as_result_t as_result{};

}  // namespace ex
