// A sender whose outcome, moment and thread a test chooses at run time.
#pragma once

#include <ex/execution.hpp>

#include <atomic>
#include <optional>
#include <thread>
#include <type_traits>
#include <utility>

#include "support/operation.hpp"
#include "support/queries.hpp"

namespace test {

enum class timing {
    at_once,    ///< inside `start`
    elsewhere,  ///< on another thread, while `start` waits for it
    later,      ///< when the test calls `finish`
};

/// Directs a `scripted` sender, one operation at a time, and records what happened to it.
struct script {
    channel how = channel::value;
    int value = 0;  ///< what the value or the error holds
    timing when = timing::at_once;
    bool heeds_stop = true;  ///< a stop request completes it with stopped, inside the request

    std::atomic<int> connects{0}, starts{0}, completions{0}, destructions{0};
    std::atomic<bool> saw_stop{false};
    int saw_colour = 0, saw_secret = 0;  ///< the answers to the test's own queries in `start`, or 0
    const char* started_at = "";         ///< `current_place` in `start`

    struct waiter {
        void (*complete)(waiter*, channel) noexcept;
    };
    std::atomic<waiter*> waiting{nullptr};

    /// Completes the waiting operation, if there is one.
    bool finish() noexcept { return finish(how); }
    bool finish(channel with) noexcept {
        waiter* taken = waiting.exchange(nullptr);
        if (taken != nullptr) taken->complete(taken, with);
        return taken != nullptr;
    }

    /// The same on a new thread, which has ended when this returns.
    bool finish_on_thread() {
        bool finished = false;
        std::optional<std::thread> thread;
        {
            const unobserved own;
            thread.emplace([&] { finished = finish(); });
        }
        thread->join();
        return finished;
    }

    void on_stop() noexcept {
        saw_stop = true;
        if (heeds_stop) finish(channel::stopped);
    }

    void on_start(waiter* started) noexcept {
        started_at = current_place;
        ++starts;
        waiting = started;
        if (heeds_stop && saw_stop) {
            finish(channel::stopped);
        } else if (when == timing::at_once) {
            finish();
        } else if (when == timing::elsewhere) {
            finish_on_thread();
        }
    }
};

/// Sends `Value`, `Error` or stopped as its script says. Either may be a reference, which then refers into
/// the operation state, as results often do. `connect` is a failure point.
template <class Value = int, class Error = int>
struct scripted {
    using sender_concept = ex::sender_tag;
    using value_tuple = std::tuple<std::remove_cvref_t<Value>>;

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        return ex::completion_signatures<ex::set_value_t(Value), ex::set_error_t(Error),
                                         ex::set_stopped_t()>{};
    }

    template <class Receiver>
    struct state : script::waiter {
        using operation_state_concept = ex::operation_state_tag;

        struct on_stop {
            script* plan;
            void operator()() const noexcept { plan->on_stop(); }
        };
        using callback = ex::stop_callback_for_t<ex::stop_token_of_t<ex::env_of_t<Receiver>>, on_stop>;

        state(script* directions, Receiver next) noexcept
            : waiter{&send}, plan(directions), receiver(std::move(next)) {
            ++plan->connects;
        }
        state(state&&) = delete;
        ~state() { ++plan->destructions; }

        void start() & noexcept {
            plan->saw_colour = or_zero<get_colour>{}(ex::get_env(receiver));
            plan->saw_secret = or_zero<get_secret>{}(ex::get_env(receiver));
            listener.emplace(ex::get_stop_token(ex::get_env(receiver)), on_stop{plan});
            plan->on_start(this);
        }

        static void send(waiter* base, channel how) noexcept {
            auto& self = *static_cast<state*>(base);
            self.listener.reset();
            ++self.plan->completions;
            if (how == channel::value) {
                ex::set_value(std::move(self.receiver), static_cast<Value&&>(self.value));
            } else if (how == channel::error) {
                ex::set_error(std::move(self.receiver), static_cast<Error&&>(self.error));
            } else {
                ex::set_stopped(std::move(self.receiver));
            }
        }

        script* plan;
        Receiver receiver;
        std::remove_cvref_t<Value> value{plan->value};
        std::remove_cvref_t<Error> error{plan->value};
        std::optional<callback> listener;
    };

    template <class Receiver>
    state<Receiver> connect(Receiver receiver) const {
        failure_point();
        return {plan, std::move(receiver)};
    }

    script* plan;
};

/// The usual scripted sender: an int value, an int error, or stopped.
inline scripted<> play(script& plan) noexcept { return {&plan}; }

}  // namespace test
