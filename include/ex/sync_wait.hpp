// sync_wait starts a sender, blocks until it completes, and returns what it sent.
//
//     auto [sum] = ex::sync_wait(work).value();
//
// The result is an optional tuple, empty if the work was stopped. An error is thrown. Everything lives on
// this call's stack, and meanwhile the thread drives a run_loop, which the work sees as its scheduler. It
// runs nothing else, so the caller may hold a lock.
#pragma once

#include <exception>
#include <optional>
#include <type_traits>
#include <utility>

#include <ex/algorithms/into_variant.hpp>
#include <ex/contexts/run_loop.hpp>
#include <ex/core/connect.hpp>
#include <ex/detail/exceptions.hpp>
#include <ex/detail/slot.hpp>
#include <ex/kit/wait_token.hpp>

namespace ex {

namespace why {
struct expected_a_sender_and_perhaps_a_stop_token;
struct the_sender_sends_values_of_several_kinds_so_make_them_agree_or_use_sync_wait_with_variant;
struct the_sender_never_sends_a_value_so_there_is_nothing_to_return;
}  // namespace why

namespace detail {

template <class Token>
struct sync_wait_env {
    loop_context* loop;
    EX_NO_UNIQUE_ADDRESS typename wait_token<Token>::type token;

    template <among<get_scheduler_t, get_start_scheduler_t, get_delegation_scheduler_t> Query>
    run_loop::scheduler_type query(Query /*ask*/) const noexcept {
        return run_loop::scheduler_type(loop);
    }
    typename wait_token<Token>::type query(get_stop_token_t /*ask*/) const noexcept { return token; }
};

template <class Values, class Token>
struct sync_wait_state {
    explicit sync_wait_state(Token& given) noexcept : stop(given, loop) {}

    loop_context loop{detail::current_thread()};
    wait_token<Token> stop;
    slot<Values> values{};
    std::exception_ptr error{};
};

template <class Values, class Token>
struct sync_wait_receiver {
    using receiver_concept = receiver_tag;
    sync_wait_state<Values, Token>* state;

    // finish() publishes the result, and is the last that a completion does with the state.
    template <class... Args>
        requires std::is_constructible_v<Values, Args...>
    void set_value(Args&&... args) && noexcept {
        if constexpr (nothrow_storable<Args...>) {
            state->values.emplace(std::forward<Args>(args)...);
        } else {
            state->error =
                detail::catch_exception([&] { state->values.emplace(std::forward<Args>(args)...); });
        }
        state->loop.finish();
    }
    template <class Error>
    void set_error(Error&& error) && noexcept {
        state->error = detail::as_exception_ptr(std::forward<Error>(error));
        state->loop.finish();
    }
    void set_stopped() && noexcept { state->loop.finish(); }

    sync_wait_env<Token> get_env() const noexcept { return {&state->loop, state->stop.token}; }
};

/// Its return type is the one value signature in `Set`, as it is once stored, or else a mistake.
template <class Algorithm, class Set>
constexpr auto awaited_signature() {
    using stored = stored_signatures_t<Algorithm, only_t<set_value_t, Set>>;
    if constexpr (is_mistake<stored>) {
        return stored{};
    } else if constexpr (count_of<set_value_t, stored> == 0) {
        return mistake<Algorithm, why::the_sender_never_sends_a_value_so_there_is_nothing_to_return>{};
    } else if constexpr (count_of<set_value_t, stored> > 1) {
        return mistake<
            Algorithm,
            why::the_sender_sends_values_of_several_kinds_so_make_them_agree_or_use_sync_wait_with_variant,
            only_t<set_value_t, Set>>{};
    } else {
        return stored{};
    }
}

template <class Algorithm, class Sender, class Env>
using awaited_signature_t = decltype(detail::awaited_signature<Algorithm, signatures_t<Sender, Env>>());

template <class Sender, class Signature, class Token>
using connect_verdict_t =
    decltype(detail::check_connect<
             Sender, sync_wait_receiver<typename with_value_tuple<Signature>::value_tuple, Token>>());

struct parallel_domain;

template <class Domain, class Algorithm, class Sender, class... Token>
concept waits_in_its_own_way =
    !among<Domain, default_domain, parallel_domain> && applies<Domain, Algorithm, Sender, Token...>;

template <class Sender, class... Token>
concept waitable =
    sender<Sender> && sizeof...(Token) <= 1 && bool((stoppable_token<std::remove_cvref_t<Token>> && ...));

/// The call operators of sync_wait and its variant form. `Algorithm::awaited_t` is what gets connected.
template <class Algorithm>
struct waiting_algorithm {
    template <sender Sender, stoppable_token... Token>
        requires(sizeof...(Token) <= 1)
    auto operator()(Sender&& sender, Token... token) const {
        using token_type = front_t<list<Token..., never_stop_token>>;
        using awaited = typename Algorithm::template awaited_t<Sender>;
        using domain = completion_domain_t<set_value_t, Sender, sync_wait_env<token_type>>;
        using verdict = awaited_signature_t<Algorithm, awaited, sync_wait_env<token_type>>;
        if constexpr (is_mistake<verdict>) {
            return verdict::please_fix;
        } else if constexpr (waits_in_its_own_way<domain, Algorithm, Sender, Token...>) {
            return ex::apply_sender(domain(), Algorithm(), std::forward<Sender>(sender), std::move(token)...);
        } else if constexpr (is_mistake<connect_verdict_t<awaited, verdict, token_type>>) {
            return detail::report<connect_verdict_t<awaited, verdict, token_type>>();
        } else {
            return Algorithm::apply_sender(std::forward<Sender>(sender), std::move(token)...);
        }
    }

    template <class First, class... Rest,
              class Mistake = refusal_t<waitable<First, Rest...>, Algorithm,
                                        why::expected_a_sender_and_perhaps_a_stop_token, First, Rest...>>
    auto operator()(First&& first, Rest&&... rest) const;
};

}  // namespace detail

/// `sync_wait(sender)` and `sync_wait(sender, stop_token)` run a sender to completion.
struct sync_wait_t : detail::waiting_algorithm<sync_wait_t> {
    template <class Sender>
    using awaited_t = Sender;
    template <class Sender, class Token>
    using values_t = typename detail::with_value_tuple<
        detail::awaited_signature_t<sync_wait_t, Sender, detail::sync_wait_env<Token>>>::value_tuple;

    /// What sync_wait does, unless the sender's domain has an apply_sender of its own.
    template <sender Sender, stoppable_token Token = never_stop_token, class Values = values_t<Sender, Token>>
    static std::optional<Values> apply_sender(Sender&& sender, Token token = {}) {
        if (detail::per_thread.worker != nullptr) detail::per_thread.worker->check_room_to_block();
        detail::sync_wait_state<Values, Token> state(token);
        auto operation = ex::connect(std::forward<Sender>(sender),
                                     detail::sync_wait_receiver<Values, Token>{std::addressof(state)});
        {
            const detail::blocking_wait wait(&state.loop);
            ex::start(operation);
            state.loop.run();
        }
        if (state.error) std::rethrow_exception(std::move(state.error));
        if (!state.values) return std::nullopt;
        return std::optional<Values>(std::in_place, std::move(state.values.get()));
    }
};
inline constexpr sync_wait_t sync_wait{};

/// sync_wait for a sender with several value signatures. It returns an optional variant of tuples.
struct sync_wait_with_variant_t : detail::waiting_algorithm<sync_wait_with_variant_t> {
    template <class Sender>
    using awaited_t = detail::made_t<into_variant_t, Sender>;

    template <sender Sender, stoppable_token... Token>
    static auto apply_sender(Sender&& sender, Token... token) {
        auto result = sync_wait(into_variant(std::forward<Sender>(sender)), std::move(token)...);
        using variant = std::tuple_element_t<0, typename decltype(result)::value_type>;
        return result ? std::optional<variant>(std::get<0>(std::move(*result))) : std::nullopt;
    }
};
inline constexpr sync_wait_with_variant_t sync_wait_with_variant{};

/// The names under which C++26 has them.
namespace this_thread {
using ex::sync_wait;
using ex::sync_wait_t;
using ex::sync_wait_with_variant;
using ex::sync_wait_with_variant_t;
}  // namespace this_thread

}  // namespace ex
