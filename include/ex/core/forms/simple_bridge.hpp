// Connects a simple sender to a standard receiver.
#pragma once

#include <exception>
#include <tuple>
#include <type_traits>
#include <utility>

#include <ex/core/completions.hpp>
#include <ex/core/get_env.hpp>
#include <ex/core/operation_state.hpp>
#include <ex/detail/exceptions.hpp>
#include <ex/detail/pack.hpp>
#include <ex/detail/slot.hpp>
#include <ex/detail/spin_lock.hpp>
#include <ex/stop/stop_relay.hpp>

namespace ex::detail {

#ifdef __cpp_lib_jthread
/// Presents any stop token as the std::stop_token that a simple sender expects. That takes a
/// std::stop_source, which allocates, so it is made only when the sender asks.
template <class Token>
class lazy_std_stop_token {
public:
    void attach(const Token& outer) noexcept {
        if (outer.stop_possible()) listener_.emplace(outer, forward_request{this});
    }
    void detach() noexcept { listener_.reset(); }

    std::stop_token token(const Token& outer) noexcept {
        if (!outer.stop_possible()) return {};
        const bool is_stopped = outer.stop_requested();
        std::unique_lock guard(lock_);
        // With no memory the work still completes; it only cannot be cancelled.
        if (!source_.stop_possible()) {
            (void)detail::catch_exception([this] { source_ = std::stop_source(); });
            if (outer.stop_requested()) source_.request_stop();
        }
        std::stop_token result = source_.get_token();
        guard.unlock();
        // A deadline can pass before its request is made. A std::stop_token cannot see that, but a new one
        // can be stopped without running anyone's callback.
        if (is_stopped && !result.stop_requested()) {
            (void)detail::catch_exception([&result] {
                std::stop_source stopped;
                stopped.request_stop();
                result = stopped.get_token();
            });
        }
        return result;
    }

private:
    struct forward_request {
        lazy_std_stop_token* self;
        void operator()() const noexcept {
            std::unique_lock guard(self->lock_);
            std::stop_source copy = self->source_;  // the request may destroy the operation
            guard.unlock();
            copy.request_stop();
        }
    };

    spin_lock lock_;
    std::stop_source source_{std::nostopstate};
    stop_listener<Token, forward_request> listener_;
};

using simple_stop_token = std::stop_token;

template <class Token>
using simple_token_for =
    std::conditional_t<needs_no_relay<Token, std::stop_source>, stop_token_adapter<Token, std::stop_source>,
                       lazy_std_stop_token<Token>>;
#else
// This standard library has no std::stop_token, so a simple sender gets an inplace_stop_token.
using simple_stop_token = inplace_stop_token;

template <class Token>
using simple_token_for = stop_token_adapter<Token>;
#endif

template <class Receiver>
struct simple_bridge_state {
    Receiver receiver;
    simple_token_for<receiver_token_t<Receiver>> stop{};

    template <class Channel, class... Args>
    void complete(Channel channel, Args&&... args) noexcept {
        stop.detach();
        channel(std::move(receiver), std::forward<Args>(args)...);
    }

    /// A simple sender may pass anything that converts to its value_tuple; the receiver gets those types.
    template <class... Declared, class... Values>
    void complete_as(std::tuple<Declared...>* /*declared*/, Values&&... values) noexcept {
        if constexpr ((std::is_same_v<Declared&&, Values&&> && ...)) {
            complete(set_value, std::forward<Values>(values)...);
        } else {
            slot<pack<Declared...>> converted;
            if (std::exception_ptr error = detail::catch_exception([&] {
                    converted.emplace_from([&] {
                        return pack<Declared...>{{static_cast<Declared>(std::forward<Values>(values))}...};
                    });
                })) {
                complete(set_error, std::move(error));
            } else {
                std::move(*converted).apply([this](Declared&&... ready) {
                    complete(set_value, std::forward<Declared>(ready)...);
                });
            }
        }
    }
};

/// A simple receiver: its members can be called on an lvalue.
template <class Sender, class Receiver>
struct simple_bridge_receiver {
    simple_bridge_state<Receiver>* state;

    template <class... Values>
    void set_value(Values&&... values) const noexcept {
        if constexpr (simple_sender<Sender>) {
            state->complete_as(static_cast<typename Sender::value_tuple*>(nullptr),
                               std::forward<Values>(values)...);
        } else {
            state->complete(ex::set_value, std::forward<Values>(values)...);
        }
    }
    void set_error(std::exception_ptr error) const noexcept {
        state->complete(ex::set_error, std::move(error));
    }
    void set_stopped() const noexcept { state->complete(ex::set_stopped); }

    [[nodiscard]] simple_stop_token get_stop_token() const noexcept {
        return state->stop.token(detail::receiver_token(state->receiver));
    }
};

template <class Sender, class Receiver>
class simple_bridge_operation : immovable {
public:
    using operation_state_concept = operation_state_tag;

    simple_bridge_operation(Sender sender, Receiver receiver)
        : state_{std::move(receiver)}, child_(std::move(sender).connect(child_receiver{&state_})) {}

    void start() & noexcept {
        state_.stop.attach(detail::receiver_token(state_.receiver));
        child_.start();
    }

private:
    using child_receiver = simple_bridge_receiver<Sender, Receiver>;

    simple_bridge_state<Receiver> state_;
    decltype(std::declval<Sender>().connect(std::declval<child_receiver>())) child_;
};

}  // namespace ex::detail
