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

#include <ex/core/connect.hpp>
#include <ex/detail/sync.hpp>
#include <ex/flow/step_receiver.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/attributes.hpp>
#include <ex/kit/child_receiver.hpp>
#include <ex/kit/child_value.hpp>
#include <ex/kit/claim.hpp>
#include <ex/kit/stored_completion.hpp>
#include <ex/stop/stop_relay.hpp>
#include <ex/time/completion_place.hpp>
#include <ex/time/late_deadline.hpp>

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

/// The trigger can say beforehand when it will fire, so the child's token can know too.
template <class Trigger, class Env>
concept has_deadline = requires(const Trigger& trigger, const Env& env) { trigger.real_deadline(env); };

template <class Tag, class Child, class Trigger, class Receiver>
class stop_when_operation : stepwise_start<stop_when_operation<Tag, Child, Trigger, Receiver>> {
    using inner_env = stoppable_env_t<env_of_t<Receiver>>;
    using child_env = with_claim_t<inner_env, env_of_t<Receiver>>;
    using trigger_env = env<prop<may_stop_here_t, bool>, inner_env>;
    using child_receiver = reporting_receiver<stop_when_operation, child_env>;
    using trigger_receiver = step_receiver<stop_when_operation, trigger_env>;
    using place_type = decltype(detail::place_of(std::declval<Child>(), std::declval<inner_env>()));

    static constexpr bool is_timed = has_deadline<std::remove_cvref_t<Trigger>, inner_env>;
    static constexpr bool is_timeout = requires { typename Tag::error; };

    struct timing {
        timing(stop_when_operation* self, const Trigger& timer) noexcept : trigger(timer), late(self) {}

        std::remove_cvref_t<Trigger> trigger;
        late_deadline<stop_when_operation> late;
        time_point deadline = never;
    };

    struct no_timing {
        no_timing(stop_when_operation* /*self*/, const Trigger& /*trigger*/) noexcept {}
    };

    struct finish_job : job {
        explicit finish_job(stop_when_operation* owner) noexcept
            : job([](job* base) noexcept { static_cast<finish_job*>(base)->self->finish(); }), self(owner) {}

        stop_when_operation* self;
    };

public:
    using operation_state_concept = operation_state_tag;

    stop_when_operation(Child&& child, Trigger&& trigger, Receiver& receiver)
        : receiver_(std::move(receiver)),
          timing_(this, trigger),
          place_(detail::place_of(child, base_env())),
          child_(ex::connect(std::forward<Child>(child), child_receiver{this})),
          trigger_(ex::connect(std::forward<Trigger>(trigger), trigger_receiver{this})) {}

    void start() & noexcept {
        if constexpr (is_timed) {
            timing_.deadline = timing_.trigger.real_deadline(base_env());
            stop_.attach(detail::receiver_token(receiver_), timing_.deadline);
            if (timing_.deadline != never && timing_.late.prepare()) {
                remaining_.fetch_add(1, std::memory_order_relaxed);
                timing_.late.start(timing_.deadline);
            }
        } else {
            stop_.attach(detail::receiver_token(receiver_));
        }
        if (trampoline::is_deep()) return this->start_stepwise();
        start_child(0);
        start_child(1);
    }

private:
    friend child_receiver;
    friend trigger_receiver;
    friend stepwise_start<stop_when_operation>;
    friend late_deadline<stop_when_operation>;

    // The trigger first: the child may do all its work inside start().
    static constexpr std::size_t child_count() noexcept { return 2; }
    void start_child(std::size_t index) noexcept { index == 0 ? ex::start(trigger_) : ex::start(child_); }

    inner_env base_env() const noexcept { return detail::stoppable_env(stop_.token(), receiver_); }

    child_env env_for_child() const noexcept {
        if constexpr (std::is_same_v<child_env, inner_env>) {
            return base_env();
        } else {
            claim passed = detail::claim_in(ex::get_env(receiver_));
            passed.may_be_delayed = true;
            return {{{}, passed}, base_env()};
        }
    }

    // A trigger that the child's completion cancels may end right there, which spares a trip there and back.
    // Relaxed is enough: only that thread can find its own id here.
    trigger_env env_for_step() const noexcept {
        return {{{}, child_ended_on_.load(std::memory_order_relaxed) == detail::current_thread()},
                base_env()};
    }

    template <class Channel, class... Args>
    void child_completed(Channel channel, Args&&... args) noexcept {
        result_.store(channel, std::forward<Args>(args)...);
        stopped_ = std::is_same_v<Channel, set_stopped_t>;
        if constexpr (is_timed) {
            was_late_ = stopped_ && timing_.deadline != never && detail::current_time() >= timing_.deadline;
            if (timing_.late.withdraw()) remaining_.fetch_sub(1, std::memory_order_relaxed);
        }
        child_ended_on_.store(detail::current_thread(), std::memory_order_relaxed);
        request_stop();
        if (remaining_.load(std::memory_order_acquire) == 1) return finish();
        place_.note(std::is_same_v<Channel, set_value_t>);
        if (arrives_last()) finish();
    }

    template <class Channel, class... Args>
    void step_completed([[maybe_unused]] Channel channel, [[maybe_unused]] Args&&... args) noexcept {
        if constexpr (std::is_same_v<Channel, set_error_t>) {
            reason_.store(channel, std::forward<Args>(args)...);
        } else if constexpr (std::is_same_v<Channel, set_value_t> && is_timeout) {
            reason_.store(ex::set_error, typename Tag::error());
        } else {
            detail::discard(std::forward<Args>(args)...);
        }
        request_stop();
        end_beside_child();
    }

    void request_stop() noexcept { stop_.request_stop(); }

    void end_beside_child() noexcept {
        if (arrives_last() && place_.go_back(finish_job_)) finish();
    }

    /// Each releases what it stored, and the last acquires it all.
    bool arrives_last() noexcept { return remaining_.fetch_sub(1, std::memory_order_acq_rel) == 1; }

    void finish() noexcept {
        place_.release();
        stop_.detach();
        if constexpr (is_timeout) {
            if (stopped_ && detail::receiver_token(receiver_).stop_requested()) {
                reason_.reset();
            } else if (was_late_ && reason_.empty()) {
                reason_.store(ex::set_error, typename Tag::error());  // the child was quicker than the timer
            }
        }
        if (stopped_ && !reason_.empty()) {
            reason_.send_to(receiver_);
        } else {
            result_.send_to(receiver_);
        }
    }

    Receiver receiver_;
    atomic<unsigned> remaining_{2};
    atomic<thread::id> child_ended_on_{};
    bool stopped_ = false;
    bool was_late_ = false;
    stop_relay<receiver_token_t<Receiver>> stop_;
    std::conditional_t<is_timed, timing, no_timing> timing_;
    completion_place<place_type> place_;
    finish_job finish_job_{this};
    stored_completion<stopped_child_t<Tag, Child, env_of_t<Receiver>>> result_;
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

    completion_place_attributes<Child> get_env() const noexcept { return {ex::get_env(child)}; }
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
