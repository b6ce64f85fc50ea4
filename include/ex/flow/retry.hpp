// retry runs a sender again when it fails, after a pause that grows.
//
//     fetch(url) | ex::retry({.attempts = 4, .delay = 1s, .factor = 2})   // pauses for 1, 2 and 4 seconds
//     fetch(url) | ex::retry({.attempts = 4}, [](const auto& error) { return is_transient(error); })
//     ex::retry([&] { return fetch_task(url); }, {.delay = 1s, .jitter = 0.5})   // a new task each time
//
// The last error is the one reported. Stopped is never retried, and a stop request ends a pause.
#pragma once

#include <exception>
#include <optional>
#include <type_traits>
#include <utility>

#include <ex/algorithms/call_sender.hpp>
#include <ex/flow/loop.hpp>
#include <ex/flow/repeat.hpp>
#include <ex/flow/retry_policy.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/attributes.hpp>
#include <ex/kit/consumer.hpp>
#include <ex/kit/sender_base.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/user_code.hpp>
#include <ex/time/sleep.hpp>

namespace ex {

struct retry_t;

namespace why {
struct expected_a_sender_or_a_function_of_no_parameters_that_makes_one_then_a_policy_in_braces;
struct the_sender_cannot_be_copied_so_give_retry_the_function_that_makes_it;
struct the_predicate_must_take_this_error_or_an_exception_ptr_and_return_bool;
}  // namespace why

namespace detail {

struct any_error {
    template <class Error>
    constexpr bool operator()(const Error& /*error*/) const noexcept {
        return true;
    }
};

template <class Predicate, class Error>
concept judges = std::is_invocable_r_v<bool, Predicate&, const std::remove_cvref_t<Error>&>;

template <class Predicate>
struct retry_rule {
    template <class Error>
    static auto rewrite(set_error_t (*)(Error)) {
        using kept = completion_signatures<set_error_t(Error)>;
        if constexpr (judges<Predicate, Error>) {
            return kit::merge_t<
                kept, kit::exception_unless<nothrow_invocable<Predicate&, const std::decay_t<Error>&>>>{};
        } else if constexpr (judges<Predicate, std::exception_ptr>) {
            return kit::merge_t<kept, kit::exception_unless<false>>{};
        } else {
            return mistake<retry_t,
                           why::the_predicate_must_take_this_error_or_an_exception_ptr_and_return_bool,
                           Predicate, Error>{};
        }
    }
};

template <class Tag>
using pause_sender_t = sleep_sender<Tag, schedule_after_t, clock::duration>;

template <class Tag, class Predicate, class Child, class... Env>
using retry_signatures_t = kit::merge_t<
    kit::rewrite_t<kit::child_signatures_t<Child, Env...>, retry_rule<Predicate>>,
    kit::without_t<set_value_t, kit::child_signatures_t<pause_sender_t<Tag>, Env...>>,
    completion_signatures<set_stopped_t()>,
    kit::exception_unless<nothrow_rerun<Child, Env...> &&
                          nothrow_connectable_in<pause_sender_t<Tag>, forwarding_env_t<Env>...>>>;

template <class Predicate>
struct retry_data {
    retry_policy policy;
    Predicate predicate;
};

template <class Tag, class Predicate, class Child>
struct retry_plan {
    using channel = set_error_t;
    template <class... Env>
    static constexpr bool nothrow = !kit::has_signature<retry_signatures_t<Tag, Predicate, Child, Env...>,
                                                        set_error_t(std::exception_ptr)>;
    static constexpr bool rounds_give_result = true;

    retry_data<Predicate> data;  // its policy has the attempts that are left, and the next delay
    Child child;

    Child next_round() const { return child; }

    template <class Error>
    bool is_last(const Error& error) {
        if (data.policy.attempts <= 1) return true;
        --data.policy.attempts;
        if constexpr (judges<Predicate, Error>) {
            return !static_cast<bool>(kit::invoke(data.predicate, error));
        } else {
            return !static_cast<bool>(kit::invoke(data.predicate, detail::exception_to_send(error)));
        }
    }

    std::optional<pause_sender_t<Tag>> next_pause() noexcept {
        const duration length = detail::take_pause(data.policy);
        if (length.count() <= 0) return std::nullopt;
        return pause_sender_t<Tag>{{}, length};
    }
};

template <class Predicate, class Child, class Tag = retry_t>
struct [[nodiscard]] retry_sender
    : kit::sender_base<retry_sender<Predicate, Child, Tag>, kit::signatures_t<Child>, Tag,
                       retry_data<Predicate>, Child> {
    using retry_sender::sender_base::connect;

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        if constexpr (copyable<Child>) {
            return retry_signatures_t<Tag, Predicate, Child, Env...>{};
        } else {
            return mistake<Tag, why::the_sender_cannot_be_copied_so_give_retry_the_function_that_makes_it,
                           Child>{};
        }
    }

    template <class Self, class Receiver>
    static loop_operation<retry_plan<Tag, Predicate, Child>, void, Receiver>
    connect(Self&& self, Receiver receiver) noexcept(
        kit::nothrow_storable<Predicate, Child, kit::like_t<Self, Predicate>, kit::like_t<Self, Child>>) {
        return {{kit::forward_like<Self>(self.data), kit::forward_like<Self>(self.child)}, receiver};
    }

    kit::forwarded_attributes<Child> get_env() const noexcept { return {ex::get_env(this->child)}; }
};

template <class Function>
concept makes_sender =
    !sender<Function> && kit::storable<Function> && sender<invoke_result_t<std::decay_t<Function>&>>;

/// A let_value keeps this, so the function outlives all its attempts, as a coroutine lambda must.
template <class Function, class Predicate>
struct retry_of_call {
    struct call {
        Function* function;
        invoke_result_t<Function&> operator()() const noexcept(nothrow_invocable<Function&>) {
            return kit::invoke(*function);
        }
    };
    using attempt = call_sender_t<retry_t, call>;

    Function function;
    retry_data<Predicate> data;

    retry_sender<Predicate, attempt> operator()() noexcept(kit::nothrow_storable<Predicate>) {
        return {{std::move(data), attempt{{call{std::addressof(function)}, ex::just()}}}};
    }
};

}  // namespace detail

/// `retry(sender, policy)` runs a copy of the sender until one does not fail, and `retry(f, policy)` runs the
/// sender `f()` in the same way. With a predicate as a third argument, only errors for which the predicate is
/// true are retried; an error that it cannot take is offered as a std::exception_ptr. It needs a clock, and
/// does not allocate. Beyond the standard.
struct retry_t
    : kit::adaptor<
          retry_t,
          why::expected_a_sender_or_a_function_of_no_parameters_that_makes_one_then_a_policy_in_braces> {
    template <sender Sender, kit::storable Predicate = detail::any_error>
    static constexpr detail::retry_sender<std::decay_t<Predicate>, std::decay_t<Sender>>
    make_sender(Sender&& sender, retry_policy policy = {}, Predicate&& predicate = {}) noexcept(
        kit::nothrow_storable<Sender, Predicate, std::decay_t<Predicate>>) {
        return {{{policy, std::forward<Predicate>(predicate)}, std::forward<Sender>(sender)}};
    }

    // Not a constraint: clang 16 would work out the return type first, and fail there.
    template <class Function, kit::storable Predicate = detail::any_error,
              class Start =
                  std::enable_if_t<detail::makes_sender<Function>,  // NOLINT(modernize-use-constraints)
                                   detail::retry_of_call<std::decay_t<Function>, std::decay_t<Predicate>>>>
    static constexpr detail::call_sender_t<retry_t, Start> make_sender(Function&& function,
                                                                       retry_policy policy = {},
                                                                       Predicate&& predicate = {}) {
        return {{Start{std::forward<Function>(function), {policy, std::forward<Predicate>(predicate)}},
                 ex::just()}};
    }

    using retry_t::algorithm::operator();

    // A list in braces has no type to deduce, so it takes these.
    template <kit::storable... Predicate>
    constexpr auto operator()(const retry_policy& policy, Predicate&&... predicate) const {
        return retry_t::algorithm::operator()(retry_policy(policy), std::forward<Predicate>(predicate)...);
    }

    template <class Sender, kit::storable... Predicate>
        requires sender<Sender> || detail::makes_sender<Sender>
    [[nodiscard]] constexpr auto operator()(Sender&& sender, const retry_policy& policy,
                                            Predicate&&... predicate) const {
        using verdict = kit::signatures_t<detail::made_t<retry_t, Sender, retry_policy, Predicate...>>;
        if constexpr (kit::is_mistake<verdict>) {
            return verdict::please_fix;
        } else {
            return make_sender(std::forward<Sender>(sender), policy, std::forward<Predicate>(predicate)...);
        }
    }

    template <
        class Other, class... Predicate,
        class Mistake = detail::refusal_t<
            sender<Other> || detail::makes_sender<Other>, retry_t,
            why::expected_a_sender_or_a_function_of_no_parameters_that_makes_one_then_a_policy_in_braces,
            Other>>
    auto operator()(Other&& other, const retry_policy& policy, Predicate&&... predicate) const;
};
inline constexpr retry_t retry{};

}  // namespace ex
