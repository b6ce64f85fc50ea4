// spawn starts work in a scope and does not wait for it.
//
//     ex::spawn(ex::starts_on(pool, send(reply)) | ex::upon_error(log), scope.get_token());
//
// Nobody receives the result, so the sender may send no values and no errors. The operation is allocated,
// and frees itself. If the scope refuses, the work is dropped without being started.
#pragma once

#include <utility>

#include <ex/kit/child_env.hpp>
#include <ex/kit/child_receiver.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/scopes/spawning.hpp>

namespace ex {

struct spawn_t;

namespace why {
struct nobody_would_hear_this_error_so_handle_it_with_upon_error_and_a_noexcept_function;
struct nobody_would_get_these_values_so_consume_them_with_then_or_use_spawn_future;
}  // namespace why

namespace detail {

template <class Sender, class Association, class Env>
struct spawn_state {
    using child_receiver = kit::reporting_receiver<spawn_state, kit::joined_env_t<Env, env<>>>;

    spawn_state(Sender&& sender, Env& given)
        : environment(std::move(given)),
          child(ex::connect(std::forward<Sender>(sender), child_receiver{this})) {}

    kit::joined_env_t<Env, env<>> env_for_child() const noexcept {
        return detail::join_env(environment, env<>{});
    }

    template <class Channel>
    void child_completed(Channel /*channel*/) noexcept {
        detail::destroy_spawned(this);
    }

    EX_NO_UNIQUE_ADDRESS Env environment;
    Association association;
    connect_result_t<Sender, child_receiver> child;
};

struct spawn_rule {
    template <class Error>
    static mistake<spawn_t,
                   why::nobody_would_hear_this_error_so_handle_it_with_upon_error_and_a_noexcept_function,
                   set_error_t(Error)>
        rewrite(set_error_t (*)(Error));

    template <class First, class... Rest>
    static mistake<spawn_t, why::nobody_would_get_these_values_so_consume_them_with_then_or_use_spawn_future,
                   set_value_t(First, Rest...)>
        rewrite(set_value_t (*)(First, Rest...));
};

}  // namespace detail

/// `spawn(sender, token)` and `spawn(sender, token, env)` start the sender as work of the token's scope.
struct spawn_t : detail::spawning_algorithm<spawn_t> {
    template <class Sender, class Env>
    using verdict_t =
        kit::rewrite_t<kit::signatures_t<Sender, kit::joined_env_t<Env, env<>>>, detail::spawn_rule>;

    template <class Sender, class Token, class Env>
    using state_t = detail::spawn_state<Sender, detail::association_t<Token>, Env>;

    template <class Sender, class Token, class Env>
    static void launch(Sender&& sender, Token& token, Env& environment) {
        using state = state_t<Sender, Token, Env>;
        auto* spawned = detail::new_with<state>(detail::spawn_allocator(environment),
                                                std::forward<Sender>(sender), environment);
        detail::rollback unless_started([spawned] { detail::destroy_spawned(spawned); });
        spawned->association = token.try_associate();
        if (!spawned->association) return;
        unless_started.dismiss();
        detail::start_spawned(spawned->child);
    }
};
inline constexpr spawn_t spawn{};

}  // namespace ex
