// stopped_as_optional turns cancellation into a value: an empty optional.
//
//     std::optional<int> n = co_await (next_number() | ex::stopped_as_optional);
#pragma once

#include <optional>
#include <type_traits>
#include <utility>

#include <ex/core/connect.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/attributes.hpp>
#include <ex/kit/claim.hpp>
#include <ex/kit/stored_completion.hpp>
#include <ex/kit/user_code.hpp>

namespace ex {

struct stopped_as_optional_t;

namespace why {
struct the_sender_must_send_a_value_and_of_one_kind_only;
}  // namespace why

namespace detail {

template <class Value, class Receiver>
struct stopped_as_optional_receiver {
    using receiver_concept = receiver_tag;
    EX_NO_UNIQUE_ADDRESS Receiver receiver;

    template <class... Values>
    void set_value(Values&&... values) && noexcept {
        detail::send_result_of(receiver, [&]() noexcept(nothrow_storable<Values...>) {
            return std::optional<Value>(std::in_place, std::forward<Values>(values)...);
        });
    }
    template <class Error>
    void set_error(Error&& error) && noexcept {
        ex::set_error(std::move(receiver), std::forward<Error>(error));
    }
    void set_stopped() && noexcept { ex::set_value(std::move(receiver), std::optional<Value>()); }
    last_child_env_t<Receiver> get_env() const noexcept { return detail::last_child_env(receiver); }
};

template <class Set>
constexpr auto stopped_as_optional_signatures() {
    if constexpr (!is_signature_set<Set>) {
        return Set{};
    } else if constexpr (requires { requires !std::is_void_v<single_value_t<Set>>; }) {
        using copies = stored_signatures_t<stopped_as_optional_t, only_t<set_value_t, Set>>;
        return merge_t<completion_signatures<set_value_t(std::optional<single_value_t<Set>>)>,
                       without_t<set_value_t, copies>, only_t<set_error_t, Set>>{};
    } else {
        return mistake<stopped_as_optional_t, why::the_sender_must_send_a_value_and_of_one_kind_only,
                       only_t<set_value_t, Set>>{};
    }
}

template <class Child, class... Env>
using stopped_as_optional_signatures_t =
    decltype(detail::stopped_as_optional_signatures<child_signatures_t<Child, Env...>>());

/// For the attributes: a stop becomes a value.
struct stop_to_value_rule {
    using channel = set_stopped_t;
    static completion_signatures<set_value_t()> rewrite(set_stopped_t (*)());
};

template <class Child, class Tag = stopped_as_optional_t>
struct [[nodiscard]] stopped_as_optional_sender : with_value_tuple<stopped_as_optional_signatures_t<Child>> {
    using sender_concept = sender_tag;
    template <class Connected, class Receiver>
    using child_receiver =
        stopped_as_optional_receiver<single_value_t<child_signatures_t<Connected, env_of_t<Receiver>>>,
                                     Receiver>;
    static constexpr bool completes_where_started = detail::completes_where_started<Child>;

    EX_NO_UNIQUE_ADDRESS Tag tag;
    EX_NO_UNIQUE_ADDRESS no_data data;
    Child child;

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        return stopped_as_optional_signatures_t<member_t<Self, Child>, Env...>{};
    }

    template <receiver Receiver>
    auto connect(Receiver receiver) && noexcept(nothrow_connectable<Child, child_receiver<Child, Receiver>>) {
        return ex::connect(std::move(child), child_receiver<Child, Receiver>{std::move(receiver)});
    }

    template <receiver Receiver>
        requires copyable<Child>
    auto connect(Receiver receiver) const& noexcept(
        nothrow_connectable<const Child&, child_receiver<const Child&, Receiver>>) {
        return ex::connect(child, child_receiver<const Child&, Receiver>{std::move(receiver)});
    }

    /// Errors have a source that the rule does not know of, a failed copy, so only values are answered for.
    struct attributes : forwarded_attributes<Child> {
        using forwarded_attributes<Child>::query;
        using all = adaptor_attributes<Child, stop_to_value_rule>;

        template <among<get_completion_scheduler_t<set_value_t>, get_completion_domain_t<set_value_t>> Query,
                  class... Env>
            requires answers<all, Query, const Env&...>
        constexpr auto query(Query ask, const Env&... env) const noexcept {
            return all{{this->inner}}.query(ask, env...);
        }
    };

    attributes get_env() const noexcept { return {{ex::get_env(child)}}; }
};

}  // namespace detail

/// `stopped_as_optional(sender)` sends an optional of the sender's value, empty if it was cancelled.
struct stopped_as_optional_t : detail::closure_adaptor<stopped_as_optional_t, why::expected_one_sender> {
    template <sender Sender>
    static constexpr detail::stopped_as_optional_sender<std::decay_t<Sender>> make_sender(
        Sender&& sender) noexcept(detail::nothrow_storable<Sender>) {
        return {{}, {}, {}, std::forward<Sender>(sender)};
    }
};
inline constexpr stopped_as_optional_t stopped_as_optional{};

}  // namespace ex
