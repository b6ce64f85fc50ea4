// sync_wait starts a sender, blocks until it completes, and returns what it sent.
//
//     auto [sum] = ex::sync_wait(work).value();
//
// The result is an optional tuple, empty if the work was stopped. An error is thrown. Everything lives on
// this call's stack, and meanwhile the thread drives a run_loop, which the work sees as its scheduler. It
// runs nothing else, so the caller may hold a lock.
#pragma once

#include <exception>
#include <memory>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>

#include <ex/algorithms/into_variant.hpp>
#include <ex/contexts/run_loop.hpp>
#include <ex/kit/attributes.hpp>
#include <ex/kit/blocking_wait.hpp>
#include <ex/kit/consumer.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/stored_completion.hpp>
#include <ex/kit/user_code.hpp>
#include <ex/kit/wait_token.hpp>

namespace ex {

namespace why {
struct expected_a_sender_and_perhaps_a_stop_token;
struct the_sender_sends_values_of_several_kinds_so_make_them_agree_or_use_sync_wait_with_variant;
struct the_sender_never_sends_a_value_so_there_is_nothing_to_return;
}  // namespace why

/// The environment that the work sees.
template <class Token>
struct sync_wait_env {
    run_loop* loop;
    Token token;

    run_loop::scheduler_type query(get_scheduler_t /*ask*/) const noexcept { return loop->get_scheduler(); }
    run_loop::scheduler_type query(get_start_scheduler_t /*ask*/) const noexcept {
        return loop->get_scheduler();
    }
    run_loop::scheduler_type query(get_delegation_scheduler_t /*ask*/) const noexcept {
        return loop->get_scheduler();
    }
    Token query(get_stop_token_t /*ask*/) const noexcept { return token; }
};

/// What lives on the caller's stack, beside the operation. `Stop` is a kit::wait_token.
template <class Values, class Stop>
struct sync_wait_state {
    template <class Token>
    explicit sync_wait_state(Token token) noexcept
        : stop(std::move(token), loop.get_scheduler().get_context().timers) {}

    run_loop loop;
    Stop stop;
    kit::slot<Values> values;
    std::exception_ptr error;
};

/// Keeps the result and ends the loop. That must be the last thing that it does, since the caller may then
/// return.
template <class Values, class Stop>
struct sync_wait_receiver {
    using receiver_concept = receiver_tag;

    sync_wait_state<Values, Stop>* state;

    template <class... Args>
        requires std::is_constructible_v<Values, Args...>
    void set_value(Args&&... args) && noexcept {
        if constexpr (kit::nothrow_storable<Args...>) {
            state->values.emplace(std::forward<Args>(args)...);
        } else {
            state->error = kit::catch_exception([&] { state->values.emplace(std::forward<Args>(args)...); });
        }
        state->loop.finish();
    }

    template <class Error>
    void set_error(Error&& error) && noexcept {
        state->error = kit::as_exception_ptr(std::forward<Error>(error));
        state->loop.finish();
    }

    void set_stopped() && noexcept { state->loop.finish(); }

    sync_wait_env<decltype(Stop::token)> get_env() const noexcept {
        return {&state->loop, state->stop.token};
    }
};

/// Its return type is the one value signature in `Set`, as it is once stored, or else a mistake.
template <class Algorithm, class Set>
constexpr auto sync_wait_signature() {
    using sent = kit::only_t<set_value_t, Set>;
    using stored = kit::stored_signatures_t<Algorithm, sent>;
    if constexpr (kit::is_mistake<stored> || kit::count_of<set_value_t, stored> == 1) {
        return stored{};
    } else if constexpr (kit::count_of<set_value_t, stored> == 0) {
        return mistake<Algorithm, why::the_sender_never_sends_a_value_so_there_is_nothing_to_return>{};
    } else {
        return mistake<
            Algorithm,
            why::the_sender_sends_values_of_several_kinds_so_make_them_agree_or_use_sync_wait_with_variant,
            sent>{};
    }
}

/// The types that follow from waiting with a `Token`.
template <class Algorithm, class Token = never_stop_token>
struct sync_wait_types {
    using stop = kit::wait_token<Token>;
    using environment = sync_wait_env<decltype(stop::token)>;

    template <class Sender>
    using signature = decltype(ex::sync_wait_signature<Algorithm, kit::signatures_t<Sender, environment>>());
    template <class Sender>
    using values = kit::gather_t<set_value_t, signature<Sender>, std::tuple, std::type_identity_t>;
    template <class Sender>
    using receiver = sync_wait_receiver<values<Sender>, stop>;
};

/// Whether a domain waits in its own way.
template <class Domain, class Algorithm, class Sender, class... Token>
concept sync_wait_replaced_by = !std::is_same_v<Domain, default_domain> && requires {
    Domain().apply_sender(Algorithm(), std::declval<Sender>(), std::declval<Token>()...);
};

/// What sync_wait and its variant form share. `Algorithm::awaited_t<Sender>` is the sender that gets
/// connected.
template <class Algorithm>
struct sync_wait_algorithm : kit::consumer<Algorithm, why::expected_a_sender_and_perhaps_a_stop_token> {
    template <sender Sender, stoppable_token Token = never_stop_token>
    static void accept(Sender&& sender, Token token = {});

    template <class Sender, class... Token>
    using domain_t =
        kit::domain_of_t<set_value_t, Sender, typename sync_wait_types<Algorithm, Token...>::environment>;

    template <class Sender, class... Token>
    static constexpr bool is_replaced =
        sync_wait_replaced_by<domain_t<Sender, Token...>, Algorithm, Sender, Token...>;

    template <class Sender, class... Token>
    static auto check() {
        using types = sync_wait_types<Algorithm, std::decay_t<Token>...>;
        using awaited = typename Algorithm::template awaited_t<Sender>;
        using verdict = typename types::template signature<awaited>;
        if constexpr (kit::is_mistake<verdict> || is_replaced<Sender, std::decay_t<Token>...>) {
            return verdict{};
        } else {
            return kit::connect_verdict_t<awaited, typename types::template receiver<awaited>>{};
        }
    }

    template <class Sender, class... Token>
    static auto run(Sender&& sender, Token... token) {
        if constexpr (is_replaced<Sender, Token...>) {
            return ex::apply_sender(domain_t<Sender, Token...>(), Algorithm(), std::forward<Sender>(sender),
                                    std::move(token)...);
        } else {
            return Algorithm::apply_sender(std::forward<Sender>(sender), std::move(token)...);
        }
    }
};

/// `sync_wait(sender)` and `sync_wait(sender, stop_token)` run a sender to completion.
struct sync_wait_t : sync_wait_algorithm<sync_wait_t> {
    template <class Sender>
    using awaited_t = Sender;

    /// What sync_wait does, unless the sender's domain has an apply_sender of its own.
    template <sender Sender, stoppable_token Token = never_stop_token,
              class Values = typename sync_wait_types<sync_wait_t, Token>::template values<Sender>,
              class Receiver = sync_wait_receiver<Values, kit::wait_token<Token>>>
        requires sender_to<Sender, Receiver>
    static std::optional<Values> apply_sender(Sender&& sender, Token token = {}) {
        kit::blocking_wait::check_room();
        sync_wait_state<Values, kit::wait_token<Token>> state(std::move(token));
        auto operation = ex::connect(std::forward<Sender>(sender), Receiver{std::addressof(state)});
        state.loop.start_and_run(operation);
        if (state.error) std::rethrow_exception(std::move(state.error));
        if (!state.values) return std::nullopt;
        return std::optional<Values>(std::in_place, std::move(state.values.get()));
    }
};
inline constexpr sync_wait_t sync_wait{};

/// sync_wait for a sender with several value signatures. It returns an optional variant of tuples.
struct sync_wait_with_variant_t : sync_wait_algorithm<sync_wait_with_variant_t> {
    template <class Sender>
    using awaited_t = decltype(into_variant_t::make_sender(std::declval<Sender>()));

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
