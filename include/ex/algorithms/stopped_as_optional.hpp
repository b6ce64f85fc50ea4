// stopped_as_optional turns cancellation into a value: an empty optional.
//
//     std::optional<int> n = co_await (next_number() | ex::stopped_as_optional);
#pragma once

#include <optional>
#include <type_traits>
#include <utility>

#include <ex/algorithms/just.hpp>
#include <ex/algorithms/let.hpp>
#include <ex/algorithms/lowered_sender.hpp>
#include <ex/algorithms/then.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/attributes.hpp>
#include <ex/kit/sender_base.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/stored_completion.hpp>

namespace ex {

struct stopped_as_optional_t;

namespace why {
struct the_sender_must_send_a_value_and_of_one_kind_only;
}  // namespace why

namespace detail {

template <class Value>
struct wrap_in_optional {
    template <class... Values>
    std::optional<Value> operator()(Values&&... values) const noexcept(kit::nothrow_storable<Values...>) {
        return std::optional<Value>(std::in_place, std::forward<Values>(values)...);
    }
};

template <class Set>
constexpr auto stopped_as_optional_signatures() {
    if constexpr (!is_signature_set<Set>) {
        return Set{};
    } else if constexpr (requires { requires !std::is_void_v<single_value_t<Set>>; }) {
        using copies = kit::stored_signatures_t<stopped_as_optional_t, kit::only_t<set_value_t, Set>>;
        return kit::merge_t<completion_signatures<set_value_t(std::optional<single_value_t<Set>>)>,
                            kit::without_t<set_value_t, copies>, kit::only_t<set_error_t, Set>>{};
    } else {
        return mistake<stopped_as_optional_t, why::the_sender_must_send_a_value_and_of_one_kind_only,
                       kit::only_t<set_value_t, Set>>{};
    }
}

template <class Child, class... Env>
using stopped_as_optional_signatures_t =
    decltype(detail::stopped_as_optional_signatures<kit::child_signatures_t<Child, Env...>>());

/// For the attributes: a stop becomes a value.
struct stop_to_value_rule {
    using channel = set_stopped_t;
    static completion_signatures<set_value_t()> rewrite(set_stopped_t (*)());
};

template <class Child>
struct [[nodiscard]] stopped_as_optional_sender
    : lowered_sender<stopped_as_optional_sender<Child>, stopped_as_optional_signatures_t<Child>,
                     stopped_as_optional_t, kit::no_data, Child> {
    static constexpr bool completes_where_started = kit::completes_where_started<Child>;

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        return stopped_as_optional_signatures_t<Child, Env...>{};
    }

    /// Errors have a source that the rule does not know of, a failed copy, so only values have a scheduler.
    struct attributes : kit::forwarded_attributes<Child> {
        using kit::forwarded_attributes<Child>::query;
        using all = kit::adaptor_attributes<Child, stop_to_value_rule>;

        template <among<get_completion_scheduler_t<set_value_t>, get_completion_domain_t<set_value_t>> Query,
                  class... Env>
            requires answers<all, Query, const Env&...>
        constexpr auto query(Query ask, const Env&... env) const noexcept {
            return all{{this->inner}}.query(ask, env...);
        }

        template <class... Env>
            requires may_send<stopped_as_optional_signatures_t<Child, Env...>, set_error_t>
        static constexpr auto query(get_completion_domain_t<set_error_t> /*ask*/,
                                    const Env&... /*env*/) noexcept {
            return kit::common_domain_t<kit::domain_of_t<set_error_t, Child, forwarding_env_t<Env>...>,
                                        completion_domain_t<set_value_t, Child, forwarding_env_t<Env>...>>();
        }
    };

    attributes get_env() const noexcept { return {{ex::get_env(this->child)}}; }
};

}  // namespace detail

/// `stopped_as_optional(sender)` sends an optional of the sender's value, empty if it was cancelled.
struct stopped_as_optional_t
    : detail::wrapping_adaptor<stopped_as_optional_t, detail::stopped_as_optional_sender> {
    /// What it stands for, and becomes when it is connected.
    template <detail::sender_for<stopped_as_optional_t> Sender, class Env,
              class Value = detail::single_value_t<
                  kit::child_signatures_t<decltype(std::declval<Sender>().child), Env>>>
        requires(!std::is_void_v<Value>)
    static constexpr auto transform_sender(
        set_value_t /*pass*/, Sender&& sender,
        const Env& /*env*/) noexcept(kit::nothrow_storable<Sender, std::decay_t<Sender>>) {
        return let_stopped_t::make_sender(
            then_t::make_sender(kit::forward_like<Sender>(sender.child), detail::wrap_in_optional<Value>{}),
            []() noexcept { return just_t::make_sender(std::optional<Value>()); });
    }
};
inline constexpr stopped_as_optional_t stopped_as_optional{};

}  // namespace ex
