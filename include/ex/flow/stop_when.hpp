// stop_when asks a sender to stop when another one, the trigger, completes.
//
//     serve(socket) | ex::stop_when(shutdown.next())
//
// If the sender ends first, the trigger is cancelled. Both are waited for. The result is the sender's, so a
// value that arrives after the request is not lost. If it stops and the trigger failed, that error is sent.
// The result goes on from where the sender completed, even if the trigger was the last to end.
#pragma once

#include <type_traits>
#include <utility>

#include <ex/detail/sync.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/storage.hpp>
#include <ex/stop/stop_relay.hpp>
#include <ex/time/stop_on_trigger.hpp>
#include <ex/time/timeout.hpp>

namespace ex {
namespace why {
struct expected_a_sender_and_then_the_sender_that_stops_it;
}  // namespace why

namespace detail {

template <class Trigger, class Env>
concept has_deadline = requires(const Trigger& trigger, const Env& env) { trigger.real_deadline(env); };

/// A stop token as a trigger. It completes, as stopped, at a request through that token or its receiver's.
template <class Token>
struct token_trigger {
    using sender_concept = sender_tag;
    using completion_signatures = ex::completion_signatures<set_stopped_t()>;
    Token token;

    template <class Receiver>
    class operation {
    public:
        using operation_state_concept = operation_state_tag;

        operation(const Token& watched, Receiver& receiver) noexcept
            : token_(watched), receiver_(std::move(receiver)) {}

        void start() & noexcept {
            theirs_.emplace(token_, fire{this});
            ours_.emplace(detail::receiver_token(receiver_), fire{this});
            note(listening);
        }

    private:
        enum : unsigned { listening = 1, fired = 2 };
        struct fire {
            operation* self;
            void operator()() const noexcept { self->note(fired); }
        };

        /// Whoever adds the second kind of event completes, and acquires what the other has done.
        void note(unsigned event) noexcept {
            if (events_.fetch_or(event, std::memory_order_acq_rel) != (listening | fired) - event) return;
            theirs_.reset();
            ours_.reset();
            ex::set_stopped(std::move(receiver_));
        }

        Token token_;
        Receiver receiver_;
        atomic<unsigned> events_{0};
        stop_listener<Token, fire> theirs_;
        stop_listener<receiver_token_t<Receiver>, fire> ours_;
    };

    template <class Env>
        requires token_deadline<Token>::is_possible
    time_point real_deadline(const Env& /*env*/) const noexcept {
        return detail::deadline_of(token);
    }

    template <receiver Receiver>
    operation<Receiver> connect(Receiver receiver) const noexcept {
        return {token, receiver};
    }
};

}  // namespace detail

/// `stop_when(sender, trigger)` asks the sender to stop when `trigger` completes, and sends the sender's
/// result. The trigger may also be a stop token. It does not allocate. Beyond the standard.
struct stop_when_t : kit::adaptor<stop_when_t, why::expected_a_sender_and_then_the_sender_that_stops_it> {
    template <class Child, class Trigger, class Receiver>
    using operation =
        std::conditional_t<detail::has_deadline<Trigger, kit::stoppable_env_t<env_of_t<Receiver>>>,
                           detail::timeout_operation<stop_when_t, Child, Trigger, Receiver>,
                           detail::stop_when_operation<stop_when_t, Child, Trigger, Receiver>>;
    using errors = completion_signatures<>;

    template <sender Sender, sender Trigger>
    static constexpr detail::stop_when_sender<stop_when_t, std::decay_t<Sender>, std::decay_t<Trigger>>
    make_sender(Sender&& sender, Trigger&& trigger) noexcept(kit::nothrow_storable<Sender, Trigger>) {
        return {{kit::no_data{}, std::forward<Sender>(sender), std::forward<Trigger>(trigger)}};
    }

    template <sender Sender, stoppable_token Token>
    static constexpr detail::stop_when_sender<stop_when_t, std::decay_t<Sender>, detail::token_trigger<Token>>
    make_sender(Sender&& sender, Token token) noexcept(kit::nothrow_storable<Sender>) {
        return {
            {kit::no_data{}, std::forward<Sender>(sender), detail::token_trigger<Token>{std::move(token)}}};
    }
};
inline constexpr stop_when_t stop_when{};

}  // namespace ex
