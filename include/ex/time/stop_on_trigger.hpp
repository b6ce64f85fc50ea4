// The sender behind timeout and stop_when. It runs a child beside a trigger, and whichever ends first has the
// other asked to stop. The result is the child's, and goes on from where the child completed.
#pragma once

#include <type_traits>
#include <utility>

#include <ex/detail/sync.hpp>
#include <ex/kit/child_env.hpp>
#include <ex/kit/child_receiver.hpp>
#include <ex/kit/children.hpp>
#include <ex/kit/claim.hpp>
#include <ex/kit/first_failure.hpp>
#include <ex/kit/operation_base.hpp>
#include <ex/kit/release_permits.hpp>
#include <ex/kit/sender_base.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/stored_completion.hpp>
#include <ex/time/completion_place.hpp>
#include <ex/time/late_deadline.hpp>

namespace ex::detail {

/// What may stand in for the child's stop: the trigger's errors, and `Tag::errors`, of which one is sent
/// when the trigger succeeds.
template <class Tag, class Trigger, class... Env>
using stop_reasons_t =
    kit::merge_t<kit::stored_signatures_t<
                     Tag, kit::only_t<set_error_t, kit::signatures_t<Trigger, kit::stoppable_env_t<Env>...>>>,
                 typename Tag::errors>;

template <class Tag, class Child, class... Env>
using stopped_child_t = kit::stored_signatures_t<Tag, kit::signatures_t<Child, kit::stoppable_env_t<Env>...>>;

/// The trigger can say beforehand when it will fire, so the child's token can know too.
template <class Trigger, class Env>
concept has_deadline = requires(const Trigger& trigger, const Env& env) { trigger.real_deadline(env); };

struct trigger_step {};

template <class Tag, class Child, class Trigger, class Receiver>
class stop_when_operation {
    using inner_env = kit::stoppable_env_t<env_of_t<Receiver>>;
    using child_env = with_claim_t<inner_env, env_of_t<Receiver>>;
    using relay = kit::stop_relay<receiver_token_t<Receiver>>;
    using trigger_env = env<copied_prop<may_stop_here_t, bool>, inner_env>;
    using child_receiver = kit::reporting_receiver<stop_when_operation, child_env>;
    using trigger_receiver = kit::reporting_receiver<stop_when_operation, trigger_env, trigger_step>;
    using place_type =
        completion_place<decltype(detail::place_of(std::declval<Child>(), std::declval<inner_env>())),
                         decltype(detail::start_place_in(std::declval<inner_env>()))>;

    static constexpr bool is_timed = has_deadline<std::remove_cvref_t<Trigger>, inner_env>;
    static constexpr bool is_timeout = requires { typename Tag::error; };

    struct timing {
        timing(relay& stop, const Trigger& timer) noexcept : trigger(timer), late(stop) {}

        std::remove_cvref_t<Trigger> trigger;
        late_deadline<relay> late;
        time_point deadline = never;
    };

    struct no_timing {
        no_timing(relay& /*stop*/, const Trigger& /*trigger*/) noexcept {}
    };

    struct finish_job : kit::job {
        explicit finish_job(stop_when_operation* owner) noexcept
            : kit::job([](kit::job* base) noexcept { static_cast<finish_job*>(base)->self->finish(); }),
              self(owner) {}

        stop_when_operation* self;
    };

public:
    using operation_state_concept = operation_state_tag;

    static constexpr bool is_nothrow = (kit::nothrow_connectable<Child, child_receiver> &&
                                        kit::nothrow_connectable<Trigger, trigger_receiver>);

    stop_when_operation(Child&& child, Trigger&& trigger, Receiver& receiver)
        : receiver_(std::move(receiver)),
          timing_(stop_, trigger),
          place_(detail::place_of(child, base_env()), detail::start_place_in(base_env())),
          children_{{ex::connect(std::forward<Trigger>(trigger), trigger_receiver{this})},
                    {ex::connect(std::forward<Child>(child), child_receiver{this})}} {}

    void start() & noexcept {
        if constexpr (is_timed) {
            timing_.deadline = timing_.trigger.real_deadline(base_env());
            stop_.attach(detail::receiver_token(receiver_), timing_.deadline);
            (void)keep_deadline_off_the_pool();
        } else {
            stop_.attach(detail::receiver_token(receiver_));
        }
        starter_.start(children_);
    }

private:
    friend child_receiver;
    friend trigger_receiver;

    inner_env base_env() const noexcept { return kit::stoppable_env(stop_.token(), receiver_); }

    child_env env_for_child() const noexcept {
        if constexpr (std::is_same_v<child_env, inner_env>) {
            return base_env();
        } else {
            return {{detail::claim_in(ex::get_env(receiver_))}, base_env()};
        }
    }

    // A trigger that the child's completion cancels may end right there, which spares a trip there and back.
    // Relaxed is enough: only that thread can find its own id here.
    trigger_env env_for_child(trigger_step /*kind*/) const noexcept {
        return {{child_ended_on_.load(std::memory_order_relaxed) == detail::current_thread()}, base_env()};
    }

    template <class Channel, class... Args>
    void child_completed(Channel channel, Args&&... args) noexcept {
        result_.store(channel, std::forward<Args>(args)...);
        stopped_ = std::is_same_v<Channel, set_stopped_t>;
        if constexpr (is_timed) {
            was_late_ = stopped_ && timing_.deadline != never && detail::current_time() >= timing_.deadline;
        }
        child_ended_on_.store(detail::current_thread(), std::memory_order_relaxed);
        stop_.request_stop();
        if (remaining_.is_last() && !timer_pool::is_running_here()) return finish();
        place_.note(std::is_same_v<Channel, set_value_t>);
        if (remaining_.arrive()) place_.go_back(finish_job_);
    }

    template <class Channel, class... Args>
    void child_completed(trigger_step /*kind*/, [[maybe_unused]] Channel channel,
                         [[maybe_unused]] Args&&... args) noexcept {
        if constexpr (std::is_same_v<Channel, set_error_t>) {
            reason_.store(channel, std::forward<Args>(args)...);
        } else if constexpr (std::is_same_v<Channel, set_value_t> && is_timeout) {
            reason_.store(ex::set_error, typename Tag::error());
        } else {
            kit::discard(std::forward<Args>(args)...);
        }

        // A pool that is being destroyed cancels its timers. That is not the time being up.
        bool is_last = false;
        if (std::is_same_v<Channel, set_stopped_t> && !stop_.stop_requested() &&
            keep_deadline_off_the_pool()) {
            is_last = remaining_.arrive();
        } else {
            // It arrives before the child can react, so that the child is the last, and goes on where it
            // ends.
            stop_.request_stop([&] { is_last = remaining_.arrive(); });
        }
        if (is_last) place_.go_back(finish_job_);
    }

    bool keep_deadline_off_the_pool() noexcept {
        if constexpr (is_timed) {
            if (timing_.late.set(timing_.deadline)) {
                place_.hold_start();
                return true;
            }
        }
        return false;
    }

    void finish() noexcept {
        if constexpr (is_timed) timing_.late.cancel();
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
    kit::countdown remaining_{2};
    atomic<thread::id> child_ended_on_{};
    bool stopped_ = false;
    bool was_late_ = false;
    relay stop_;
    std::conditional_t<is_timed, timing, no_timing> timing_;
    place_type place_;
    finish_job finish_job_{this};
    kit::stored_completion<stopped_child_t<Tag, Child, env_of_t<Receiver>>> result_;
    kit::stored_completion<stop_reasons_t<Tag, Trigger, env_of_t<Receiver>>> reason_;
    kit::ordered_start starter_;
    // The trigger is started first, because the child may do all its work inside start().
    kit::pack<connect_result_t<Trigger, trigger_receiver>, connect_result_t<Child, child_receiver>> children_;
};

template <class Tag, class Child, class Trigger>
struct [[nodiscard]] stop_when_sender
    : kit::sender_base<stop_when_sender<Tag, Child, Trigger>, kit::signatures_t<Child>, Tag, kit::no_data,
                       Child, Trigger> {
    using stop_when_sender::sender_base::connect;

    static constexpr bool completes_where_started =
        kit::completes_where_started<Child> && kit::completes_where_started<Trigger>;

    template <class Env>
    using env_for_children = kit::stoppable_env_t<Env>;

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        return kit::merge_t<stopped_child_t<Tag, kit::like_t<Self, Child>, Env...>,
                            stop_reasons_t<Tag, kit::like_t<Self, Trigger>, Env...>>{};
    }

    template <class Self, class Receiver,
              class Operation =
                  stop_when_operation<Tag, kit::like_t<Self, Child>, kit::like_t<Self, Trigger>, Receiver>>
    static Operation connect(Self&& self, Receiver receiver) noexcept(Operation::is_nothrow) {
        return {kit::forward_like<Self>(self.child), kit::forward_like<Self>(self.second), receiver};
    }

    completion_place_attributes<Child> get_env() const noexcept { return {ex::get_env(this->child)}; }
};

}  // namespace ex::detail
