// What stop_when does. A child runs beside a trigger, and whichever ends first has the other asked to stop.
// The result is the child's, and goes on from where the child completed.
#pragma once

#include <type_traits>
#include <utility>

#include <ex/core/connect.hpp>
#include <ex/core/errors/dropped_sender.hpp>
#include <ex/detail/sync.hpp>
#include <ex/kit/child_env.hpp>
#include <ex/kit/child_receiver.hpp>
#include <ex/kit/children.hpp>
#include <ex/kit/claim.hpp>
#include <ex/kit/end_of_use.hpp>
#include <ex/kit/operation_base.hpp>
#include <ex/kit/sender_base.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/stored_completion.hpp>
#include <ex/stop/stop_relay.hpp>
#include <ex/time/completion_place.hpp>

namespace ex::detail {

template <class Tag, class Child, class... Env>
using stopped_child_t = kit::stored_signatures_t<Tag, kit::signatures_t<Child, kit::stoppable_env_t<Env>...>>;

template <class Tag, class Trigger, class... Env>
using trigger_errors_t = kit::stored_signatures_t<
    Tag, errors_without_values_t<Tag, kit::signatures_t<Trigger, kit::stoppable_env_t<Env>...>>>;

/// The kind of child that the trigger is, for reporting_receiver.
struct trigger_kind {};

/// A class that derives from this names itself as `Derived`, and may replace the three public functions.
template <class Tag, class Child, class Trigger, class Receiver, class Derived = void>
class stop_when_operation : kit::job {
    using whole = std::conditional_t<std::is_void_v<Derived>, stop_when_operation, Derived>;
    using inner_env = kit::stoppable_env_t<env_of_t<Receiver>>;
    using child_env = with_claim_t<inner_env, env_of_t<Receiver>>;
    using trigger_env = env<copied_prop<may_stop_here_t, bool>, inner_env>;
    using child_receiver = kit::reporting_receiver<whole, child_env>;
    using trigger_receiver = kit::reporting_receiver<whole, trigger_env, trigger_kind>;

public:
    using operation_state_concept = operation_state_tag;

    static constexpr bool is_nothrow = (kit::nothrow_connectable<Child, child_receiver> &&
                                        kit::nothrow_connectable<Trigger, trigger_receiver>);

    stop_when_operation(Child&& child, Trigger&& trigger, Receiver& receiver)
        : kit::job(
              [](kit::job* self) noexcept { static_cast<stop_when_operation*>(self)->derived()->finish(); }),
          receiver_(std::move(receiver)),
          place_(detail::place_of(child, base_env()), detail::start_place_in(base_env())),
          children_{{ex::connect(std::forward<Trigger>(trigger), trigger_receiver{derived()})},
                    {ex::connect(std::forward<Child>(child), child_receiver{derived()})}} {}

    /// The trigger is started first, because the child may do all its work inside start().
    void start() & noexcept {
        stop_.attach(detail::token_to_listen_to(receiver_));
        starter_.start(children_);
    }

    /// The trigger arrives before the child can react, so that the child is the last, and goes on where it
    /// ends.
    void trigger_ended(bool /*was_stopped*/) noexcept {
        bool is_last = false;
        stop_.request_stop([&] { is_last = remaining_.arrive(); });
        if (is_last) place_.go_back(*this);
    }

    /// Both have ended.
    void finish() noexcept {
        detach();
        if (child_stopped_ && !trigger_error_.empty()) return trigger_error_.send_to(receiver_);
        result_.send_to(receiver_);
    }

protected:
    inner_env base_env() const noexcept { return kit::stoppable_env(stop_.token(), receiver_); }

    void arrive() noexcept {
        if (remaining_.arrive()) place_.go_back(*this);
    }

    void detach() noexcept {
        place_.release();
        stop_.detach();
    }

    Receiver receiver_;
    stop_relay<receiver_token_t<Receiver>> stop_;
    completion_place<decltype(detail::place_of(std::declval<Child>(), std::declval<inner_env>())),
                     decltype(detail::start_place_in(std::declval<inner_env>()))>
        place_;
    kit::stored_completion<stopped_child_t<Tag, Child, env_of_t<Receiver>>> result_;
    kit::stored_completion<trigger_errors_t<Tag, Trigger, env_of_t<Receiver>>> trigger_error_;
    kit::countdown remaining_{2};
    atomic<thread::id> child_ended_on_{};
    bool child_stopped_ = false;
    bool child_stopped_on_request_ = false;
    kit::ordered_start starter_;
    kit::pack<connect_result_t<Trigger, trigger_receiver>, connect_result_t<Child, child_receiver>> children_;

private:
    friend child_receiver;
    friend trigger_receiver;

    whole* derived() noexcept { return static_cast<whole*>(this); }

    child_env env_for_child() const noexcept {
        if constexpr (std::is_same_v<child_env, inner_env>) {
            return base_env();
        } else {
            return {{detail::claim_in(ex::get_env(receiver_))}, base_env()};
        }
    }

    // A trigger that the child's completion cancels may end right there, which spares a trip there and back.
    // Relaxed is enough: only that thread can find its own id here.
    trigger_env env_for_child(trigger_kind /*kind*/) const noexcept {
        return {{child_ended_on_.load(std::memory_order_relaxed) == detail::current_thread()}, base_env()};
    }

    template <class Channel, class... Args>
    void child_completed(Channel channel, Args&&... args) noexcept {
        result_.store(channel, std::forward<Args>(args)...);
        child_stopped_ = std::is_same_v<Channel, set_stopped_t>;
        child_stopped_on_request_ = child_stopped_ && stop_.stop_requested();
        child_ended_on_.store(detail::current_thread(), std::memory_order_relaxed);
        stop_.request_stop();
        if (remaining_.is_last() && !detail::is_on_timer_thread()) return derived()->finish();
        place_.note(std::is_same_v<Channel, set_value_t>);
        arrive();
    }

    template <class Channel, class... Args>
    void child_completed(trigger_kind /*kind*/, [[maybe_unused]] Channel channel, Args&&... args) noexcept {
        if constexpr (std::is_same_v<Channel, set_error_t>) {
            trigger_error_.store(channel, std::forward<Args>(args)...);
        } else {
            kit::discard(std::forward<Args>(args)...);
        }
        derived()->trigger_ended(std::is_same_v<Channel, set_stopped_t>);
    }
};

/// `Tag` has the template `operation`, and the `errors` that it adds.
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
                            trigger_errors_t<Tag, kit::like_t<Self, Trigger>, Env...>,
                            typename Tag::errors>{};
    }

    template <class Self, class Receiver,
              class Operation = typename Tag::template operation<kit::like_t<Self, Child>,
                                                                 kit::like_t<Self, Trigger>, Receiver>>
    static Operation connect(Self&& self, Receiver receiver) noexcept(Operation::is_nothrow) {
        return {kit::forward_like<Self>(self.child), kit::forward_like<Self>(self.second), receiver};
    }

    completion_place_attributes<Child> get_env() const noexcept { return {ex::get_env(this->child)}; }
};

}  // namespace ex::detail
