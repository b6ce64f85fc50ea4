// stop_when asks a sender to stop when another one, the trigger, completes.
//
//     serve(socket) | ex::stop_when(shutdown.next())
//
// If the sender ends first, the trigger is cancelled. Both are waited for. The result is the sender's, so a
// value that arrives after the request is not lost. If it stops and the trigger failed, that error is sent.
#pragma once

#include <type_traits>
#include <utility>

#include <ex/control/step_receiver.hpp>
#include <ex/core/algorithm.hpp>
#include <ex/core/attributes.hpp>
#include <ex/core/connect.hpp>
#include <ex/core/receiver_ref.hpp>
#include <ex/core/stored_completion.hpp>
#include <ex/detail/sync.hpp>
#include <ex/stop/stop_relay.hpp>

namespace ex {
namespace why {
struct expected_a_sender_and_then_the_sender_that_stops_it;
}  // namespace why

namespace detail {

/// What may stand in for the child's stop: the trigger's errors, and `Tag::errors`, of which one is sent
/// when the trigger succeeds.
template <class Tag, class Trigger, class... Env>
using stop_reasons_t =
    merge_t<stored_signatures_t<Tag, only_t<set_error_t, signatures_t<Trigger, stoppable_env_t<Env>...>>>,
            typename Tag::errors>;

template <class Tag, class Child, class... Env>
using stopped_child_t = stored_signatures_t<Tag, signatures_t<Child, stoppable_env_t<Env>...>>;

template <class Tag, class Child, class Trigger, class Receiver>
class stop_when_operation {
    using inner_env = stoppable_env_t<env_of_t<Receiver>>;
    using child_receiver = reporting_receiver<stop_when_operation, inner_env>;
    using trigger_receiver = step_receiver<stop_when_operation, inner_env>;
    using results = stopped_child_t<Tag, Child, env_of_t<Receiver>>;

public:
    using operation_state_concept = operation_state_tag;

    stop_when_operation(Child&& child, Trigger&& trigger, Receiver& receiver)
        : receiver_(std::move(receiver)),
          child_(ex::connect(std::forward<Child>(child), child_receiver{this})),
          trigger_(ex::connect(std::forward<Trigger>(trigger), trigger_receiver{this})) {}
    stop_when_operation(stop_when_operation&&) = delete;

    void start() & noexcept {
        stop_.attach(detail::receiver_token(receiver_));
        // The trigger first: the child may do all its work inside start().
        ex::start(trigger_);
        ex::start(child_);
    }

private:
    friend child_receiver;
    friend trigger_receiver;

    inner_env env_for_child() const noexcept { return detail::stoppable_env(stop_.token(), receiver_); }
    inner_env env_for_step() const noexcept { return env_for_child(); }

    template <class Channel, class... Args>
    void child_completed(Channel channel, Args&&... args) noexcept {
        result_.store(channel, std::forward<Args>(args)...);
        stopped_ = std::is_same_v<Channel, set_stopped_t>;
        arrive();
    }

    template <class Channel, class... Args>
    void step_completed([[maybe_unused]] Channel channel, [[maybe_unused]] Args&&... args) noexcept {
        if constexpr (std::is_same_v<Channel, set_error_t>) {
            reason_.store(channel, std::forward<Args>(args)...);
        } else if constexpr (std::is_same_v<Channel, set_value_t> && requires { typename Tag::error; }) {
            reason_.store(ex::set_error, typename Tag::error());
        }
        arrive();
    }

    void arrive() noexcept {
        stop_.request_stop();
        // The first to arrive releases what it stored, and the second acquires it.
        if (!one_arrived_.exchange(true, std::memory_order_acq_rel)) return;
        stop_.detach();
        if (stopped_ && !reason_.empty()) {
            reason_.send_to(receiver_);
        } else {
            result_.send_to(receiver_);
        }
    }

    Receiver receiver_;
    atomic<bool> one_arrived_{false};
    bool stopped_ = false;
    stop_relay<receiver_token_t<Receiver>> stop_;
    stored_completion<results> result_;
    stored_completion<stop_reasons_t<Tag, Trigger, env_of_t<Receiver>>> reason_;
    connect_result_t<Child, child_receiver> child_;
    connect_result_t<Trigger, trigger_receiver> trigger_;
};

template <class Tag, class Child, class Trigger>
struct [[nodiscard]] stop_when_sender : with_value_tuple<signatures_t<Child>> {
    using sender_concept = sender_tag;
    template <class Sender, class Receiver>
    static constexpr bool nothrow = nothrow_connectable_in<Sender, stoppable_env_t<env_of_t<Receiver>>>;
    static constexpr bool completes_where_started =
        detail::completes_where_started<Child> && detail::completes_where_started<Trigger>;

    EX_NO_UNIQUE_ADDRESS Tag tag;
    EX_NO_UNIQUE_ADDRESS no_data data;
    Child child;
    Trigger trigger;

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        return merge_t<stopped_child_t<Tag, member_t<Self, Child>, Env...>,
                       stop_reasons_t<Tag, member_t<Self, Trigger>, Env...>>{};
    }

    template <receiver Receiver>
    stop_when_operation<Tag, Child, Trigger, Receiver> connect(Receiver receiver) && noexcept(
        nothrow<Child, Receiver> && nothrow<Trigger, Receiver>) {
        return {std::move(child), std::move(trigger), receiver};
    }

    template <receiver Receiver>
        requires copyable<Child, Trigger>
    stop_when_operation<Tag, const Child&, const Trigger&, Receiver> connect(Receiver receiver)
        const& noexcept(nothrow<const Child&, Receiver> && nothrow<const Trigger&, Receiver>) {
        return {child, trigger, receiver};
    }
};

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

    template <receiver Receiver>
    operation<Receiver> connect(Receiver receiver) const noexcept {
        return {token, receiver};
    }
};

}  // namespace detail

/// `stop_when(sender, trigger)` asks the sender to stop when `trigger` completes, and sends the sender's
/// result. The trigger may also be a stop token. It does not allocate. Beyond the standard.
struct stop_when_t : detail::adaptor<stop_when_t, why::expected_a_sender_and_then_the_sender_that_stops_it> {
    using errors = completion_signatures<>;

    template <sender Sender, sender Trigger>
    static constexpr detail::stop_when_sender<stop_when_t, std::decay_t<Sender>, std::decay_t<Trigger>>
    make_sender(Sender&& sender, Trigger&& trigger) noexcept(detail::nothrow_storable<Sender, Trigger>) {
        return {{}, {}, {}, std::forward<Sender>(sender), std::forward<Trigger>(trigger)};
    }

    template <sender Sender, stoppable_token Token>
    static constexpr detail::stop_when_sender<stop_when_t, std::decay_t<Sender>, detail::token_trigger<Token>>
    make_sender(Sender&& sender, Token token) noexcept(detail::nothrow_storable<Sender>) {
        return {{}, {}, {}, std::forward<Sender>(sender), {std::move(token)}};
    }
};
inline constexpr stop_when_t stop_when{};

}  // namespace ex
