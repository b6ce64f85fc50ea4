// affine makes a sender complete on the scheduler that started it. A task wraps all that it awaits in this.
//
//     ex::affine(read_from_socket())   // wherever the read completes, the result comes back here
//
// Unlike continues_on, it cannot lose the result: the hop back ignores stop requests, and the scheduler must
// be one that cannot fail. It skips the hop if the sender ends up on the right context anyway.
#pragma once

#include <utility>

#include <ex/algorithms/continues_on.hpp>
#include <ex/algorithms/lowered_sender.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/attributes.hpp>
#include <ex/kit/child_env.hpp>
#include <ex/kit/return_trip.hpp>
#include <ex/kit/sender_base.hpp>
#include <ex/kit/storage.hpp>
#include <ex/stop/token_deadline.hpp>

namespace ex {

struct affine_t;

namespace why {
struct there_is_no_start_scheduler_to_come_back_to_use_starts_on;
struct the_start_scheduler_can_fail_so_the_way_back_is_not_safe;
}  // namespace why

namespace detail {

template <class Scheduler, class Receiver>
class return_operation : kit::job {
    struct deaf_caller {
        const Receiver* receiver;

        env<copied_prop<get_stop_token_t, never_stop_token>, kit::child_env_t<Receiver>> get_env()
            const noexcept {
            return {{}, kit::child_env(*receiver)};
        }
    };

public:
    using operation_state_concept = operation_state_tag;

    return_operation(const Scheduler& origin, Receiver& receiver)
        : kit::job(&arrive), origin_(origin), receiver_(std::move(receiver)) {
        way_.connect(origin_, {std::addressof(receiver_)});
    }

    void start() & noexcept {
        if (detail::runs_this_thread(origin_)) return arrive(this);
        if (observer* watcher = detail::observer_in(ex::get_env(receiver_))) watcher->note_visit();
        const bool is_urgent = detail::is_known_to_stop(detail::receiver_token(receiver_));
        if (way_.hop(origin_of<Scheduler>{std::addressof(origin_)}, *this, is_urgent)) arrive(this);
    }

private:
    static void arrive(kit::job* self) noexcept {
        ex::set_value(std::move(static_cast<return_operation*>(self)->receiver_));
    }

    Scheduler origin_;
    Receiver receiver_;
    return_trip<Scheduler, deaf_caller> way_;
};

/// `Scheduler`, with a hop that cannot be cancelled and is skipped when this thread is there already.
template <class Scheduler>
struct returning_scheduler {
    using scheduler_concept = scheduler_tag;
    Scheduler origin;

    struct [[nodiscard]] sender {
        using sender_concept = sender_tag;
        using completion_signatures = ex::completion_signatures<set_value_t()>;
        Scheduler origin;

        template <receiver Receiver>
        return_operation<Scheduler, Receiver> connect(Receiver receiver) const
            noexcept(nothrow_hop<Scheduler, env<>>) {
            return {origin, receiver};
        }
    };

    sender schedule() const noexcept { return {origin}; }
    context_hold hold() const noexcept { return detail::hold_context_of(origin); }
    Scheduler query(get_completion_scheduler_t<set_value_t> /*ask*/) const noexcept { return origin; }
    forward_progress_guarantee query(get_forward_progress_guarantee_t ask) const noexcept {
        return ask(origin);
    }
    bool operator==(const returning_scheduler& other) const noexcept {
        return detail::same_scheduler(origin, other.origin);
    }
};

template <class Env>
concept can_return = dependable_scheduler<start_scheduler_t<Env>, Env>;

template <class Sender>
concept nothrow_affine = kit::nothrow_storable<Sender> && (!requires { std::declval<Sender>().child.affine(); } || requires {
    { std::declval<Sender>().child.affine() } noexcept;
});

template <class Child>
struct [[nodiscard]] affine_sender : lowered_sender<affine_sender<Child>, dependent, affine_t, env<>, Child> {
    static constexpr bool completes_where_started = true;

    // With a way back, the sender is replaced and this is never asked.
    template <class Self, class Env>
    static consteval auto get_completion_signatures() {
        if constexpr (answers<Env, get_start_scheduler_t>) {
            return mistake<affine_t, why::the_start_scheduler_can_fail_so_the_way_back_is_not_safe,
                           start_scheduler_t<Env>>{};
        } else {
            return mistake<affine_t, why::there_is_no_start_scheduler_to_come_back_to_use_starts_on>{};
        }
    }

    struct attributes : kit::forwarded_attributes<Child>,
                        kit::inline_attributes<set_value_t, set_error_t, set_stopped_t> {
        using kit::forwarded_attributes<Child>::query;
        using inline_attributes::query;
    };

    attributes get_env() const noexcept { return {{ex::get_env(this->child)}, {}}; }
};

}  // namespace detail

/// `affine(sender)` delivers the sender's completion on the receiver's start scheduler.
struct affine_t : detail::wrapping_adaptor<affine_t, detail::affine_sender> {
    template <detail::sender_for<affine_t> Sender, detail::can_return Env>
    static constexpr auto transform_sender(
        set_value_t /*pass*/, Sender&& sender,
        [[maybe_unused]] const Env& env) noexcept(detail::nothrow_affine<Sender>) {
        if constexpr (requires { std::forward<Sender>(sender).child.affine(); }) {
            return std::forward<Sender>(sender).child.affine();
        } else if constexpr (kit::completes_where_started<decltype(sender.child)>) {
            return std::forward<Sender>(sender).child;
        } else {
            return continues_on_t::make_sender(
                std::forward<Sender>(sender).child,
                detail::returning_scheduler<detail::start_scheduler_t<Env>>{get_start_scheduler(env)});
        }
    }
};
inline constexpr affine_t affine{};

}  // namespace ex
