// sync_wait starts a sender, blocks until it completes, and returns what it sent.
//
//     auto [sum] = ex::sync_wait(work).value();
//
// The result is an optional tuple, empty if the work was stopped. An error is thrown. Everything lives on
// this call's stack, and meanwhile the thread drives a run_loop, which the work sees as its scheduler. It
// runs nothing else, so the caller may hold a lock.
//
// sync_wait_types.hpp works out the type of the result, and has the call operator.
#pragma once

#include <exception>
#include <memory>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>

#include <ex/algorithms/into_variant.hpp>
#include <ex/contexts/run_loop.hpp>
#include <ex/kit/blocking_wait.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/user_code.hpp>
#include <ex/kit/wait_token.hpp>
#include <ex/sync_wait_types.hpp>

namespace ex {

/// `sync_wait(sender)` and `sync_wait(sender, stop_token)` run a sender to completion.
struct sync_wait_t : sync_wait_algorithm<sync_wait_t> {
    /// The call operator comes here. `Values` is the tuple of what the sender sends.
    template <sender Sender, stoppable_token Token = never_stop_token,
              class Values = typename sync_wait_types<sync_wait_t, Token>::template values<Sender>,
              class Receiver = sync_wait_receiver<Values, kit::wait_token<Token>>>
        requires sender_to<Sender, Receiver>
    static std::optional<Values> apply_sender(Sender&& sender, Token token = {}) {
        kit::blocking_wait::check_room();  // throws if too many threads are blocked already

        sync_wait_state<Values, kit::wait_token<Token>> state(std::move(token));
        auto operation = ex::connect(std::forward<Sender>(sender), Receiver{std::addressof(state)});
        state.loop.start_and_run(operation);  // returns when the receiver has called finish()

        if (state.error) std::rethrow_exception(std::move(state.error));
        if (!state.values) return std::nullopt;
        return std::optional<Values>(std::in_place, std::move(state.values.get()));
    }
};
inline constexpr sync_wait_t sync_wait{};

/// What lives on the caller's stack, beside the operation. `Stop` is a kit::wait_token.
template <class Values, class Stop>
struct sync_wait_state {
    template <class Token>
    explicit sync_wait_state(Token token) noexcept
        : stop(std::move(token), loop.get_scheduler().get_context().timers) {}

    run_loop loop;
    /// The caller's token. It may have a deadline whose timer needs this very thread, so the loop keeps time
    /// too.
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

/// The environment that the work sees. Whichever scheduler it asks for, it gets the loop's.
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
