// The contract that every algorithm keeps, checked by running it through every scenario.
//
// An algorithm joins with one line in tests/contract/:
//
//     CONTRACT("then", ex::then(in.first(), in.function()));
//
// `in` is a contract::inputs. CONTRACT_EXCEPT also names the rules that do not apply to the algorithm.
#pragma once

#include <ex/detail/simulated_threads.hpp>

#include <ex/execution.hpp>

#include <chrono>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include "support/support.hpp"

namespace contract {

enum exemption : unsigned {
    none = 0,
    hides_stop = 1,     ///< a stop request need not reach the children
    hides_queries = 2,  ///< nor need forwarding queries
    eager = 4,          ///< children may start before the operation does, and outlive it
};

/// A stop token of a type that the library does not know, which counts its callbacks.
struct watched_token {
    template <class Callback>
    class callback_type {
    public:
        template <class Initializer>
        callback_type(watched_token token, Initializer&& initializer) noexcept
            : entry_(token.callbacks), inner_(token.inner, std::forward<Initializer>(initializer)) {}

    private:
        struct entry {
            explicit entry(std::atomic<int>* counter) noexcept : count(counter) { ++*count; }
            entry(entry&&) = delete;
            ~entry() { --*count; }
            std::atomic<int>* count;
        };
        entry entry_;
        ex::inplace_stop_callback<Callback> inner_;
    };

    bool stop_requested() const noexcept { return inner.stop_requested(); }
    bool stop_possible() const noexcept { return inner.stop_possible(); }
    bool operator==(const watched_token&) const = default;

    ex::inplace_stop_token inner;
    std::atomic<int>* callbacks;
};

/// Its timers fire whenever the suite runs their context, before the children finish or after.
struct timer_scheduler {
    using scheduler_concept = ex::scheduler_tag;
    using clock = std::chrono::steady_clock;

    auto schedule() const noexcept { return timers.schedule(); }
    static clock::time_point now() noexcept { return {}; }
    auto schedule_at(clock::time_point) const noexcept { return schedule(); }
    auto schedule_after(clock::duration) const noexcept { return schedule(); }
    auto query(ex::get_forward_progress_guarantee_t ask) const noexcept { return ask(timers); }
    bool operator==(const timer_scheduler&) const = default;

    test::manual_scheduler timers;
};

/// A function that takes anything. Copying, moving and calling it are failure points.
struct any_function {
    test::fragile operator()(const auto&...) const {
        test::failure_point();
        return test::fragile{state.value()};
    }
    test::fragile state{7};
};

/// What a row builds its sender from.
class inputs {
public:
    /// Sends a value whose move can throw, or an error by reference.
    test::scripted<test::fragile, const test::fragile&> first() noexcept {
        used[0] = true;
        return {&scripts[0]};
    }
    /// Sends a value of the same type by reference, or an int error.
    test::scripted<const test::fragile&, int> second() noexcept {
        used[1] = true;
        return {&scripts[1]};
    }

    static any_function function() noexcept { return {}; }
    /// As function(), but it returns second().
    auto continuation() noexcept {
        return [next = second(), call = function()](const auto&...) {
            call();
            return next;
        };
    }

    test::fallible_scheduler scheduler() noexcept { return away.get_fallible_scheduler(); }
    timer_scheduler clock() noexcept { return {timers.get_scheduler()}; }
    ex::counting_scope::token token() noexcept { return scope.get_token(); }
    test::arena_allocator<> allocator() noexcept { return test::arena_allocator<>{arena}; }

    /// The receiver's environment.
    struct environment : test::user_env {
        using user_env::query;
        watched_token query(ex::get_stop_token_t) const noexcept {
            return {in->stop.get_token(), &in->callbacks};
        }
        test::manual_scheduler query(ex::get_start_scheduler_t) const noexcept {
            return in->home.get_scheduler();
        }
        timer_scheduler query(ex::get_time_scheduler_t) const noexcept { return in->clock(); }
        inputs* in;
    };

    test::script scripts[2];
    bool used[2] = {};
    test::manual_context home{"home"}, away{"away"}, timers{"timers"};
    ex::detail::simulated_threads blocking{nullptr};  ///< the calls of ex::blocking, for the suite to run
    ex::inplace_stop_source stop;
    std::atomic<int> callbacks{0};
    test::arena arena;
    ex::counting_scope scope;
};

/// Builds the row's sender and connects it, as an rvalue or as an lvalue. It is gone on return.
using connector = void (*)(inputs& in, bool as_lvalue, std::optional<test::operation>& op);

/// The first rule broken and the scenario in which it was, or "kept". Defined in contract/suite.cpp.
std::string verify(connector connect, bool copyable, unsigned exemptions);

template <class Make>
std::string check(Make, unsigned exemptions = none) {
    using sender = std::invoke_result_t<Make, inputs&>;
    using environment = inputs::environment;
    using state = ex::connect_result_t<
        sender, test::recorder<environment, ex::completion_signatures_of_t<sender, environment>>>;
    static_assert(ex::operation_state<state> && !std::is_move_constructible_v<state> &&
                  !std::is_move_assignable_v<state>);
    constexpr bool copyable = std::is_copy_constructible_v<sender>;
    static_assert(ex::sender<const sender&> == copyable);

    const connector connect = [](inputs& in, [[maybe_unused]] bool as_lvalue,
                                 std::optional<test::operation>& op) {
        sender made = Make{}(in);
        if constexpr (copyable) {
            if (as_lvalue) {
                op.emplace(std::as_const(made), environment{{}, &in});
                return;
            }
        }
        op.emplace(std::move(made), environment{{}, &in});
    };
    return verify(connect, copyable, exemptions);
}

}  // namespace contract

#define CONTRACT_EXCEPT(name, exemptions, ...)                                               \
    TEST_CASE("contract: " name, "[contract][exec.async.ops]") {                             \
        using enum contract::exemption;                                                      \
        const auto make = []([[maybe_unused]] contract::inputs& in) { return __VA_ARGS__; }; \
        CHECK(contract::check(make, exemptions) == "kept");                                  \
    }

#define CONTRACT(name, ...) CONTRACT_EXCEPT(name, none, __VA_ARGS__)
