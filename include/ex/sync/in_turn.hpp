// in_turn runs a sender at once, but completes only when those that were started before it have had their
// turn.
//
// They line up at a mutex as they start. Each puts its guard where its caller says, and so the turn lasts for
// as long as the caller keeps that.
#pragma once

#include <type_traits>
#include <utility>

#include <ex/kit/child_env.hpp>
#include <ex/kit/child_receiver.hpp>
#include <ex/kit/children.hpp>
#include <ex/kit/sender_base.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/stored_completion.hpp>
#include <ex/sync/mutex.hpp>

namespace ex::detail {

struct in_turn_t {};

struct turn_taker {
    ex::mutex* line;
    ex::mutex::guard* turn;
};

template <class Child, class... Env>
using in_turn_signatures_t =
    kit::merge_t<kit::stored_signatures_t<in_turn_t, kit::child_signatures_t<Child, Env...>>,
                 completion_signatures<set_stopped_t()>>;

template <class Child, class Receiver>
class in_turn_operation {
    using child_receiver = kit::reporting_receiver<in_turn_operation, kit::child_env_t<Receiver>>;
    using lock_receiver =
        kit::reporting_receiver<in_turn_operation, kit::child_env_t<Receiver>, mutex_lock_t>;

public:
    using operation_state_concept = operation_state_tag;

    in_turn_operation(turn_taker taker, Child&& child, Receiver& receiver)
        : receiver_(std::move(receiver)),
          turn_(*taker.turn),
          locking_(ex::connect(taker.line->lock(), lock_receiver{this})),
          child_(ex::connect(std::move(child), child_receiver{this})) {}

    void start() & noexcept {
        ex::start(locking_);
        ex::start(child_);
    }

private:
    friend child_receiver;
    friend lock_receiver;

    kit::child_env_t<Receiver> env_for_child(mutex_lock_t /*kind*/ = {}) const noexcept {
        return kit::child_env(receiver_);
    }

    template <class Channel, class... Guard>
    void child_completed(mutex_lock_t /*kind*/, Channel /*channel*/, Guard&&... guard) noexcept {
        ((void)(turn_ = std::forward<Guard>(guard)), ...);
        end_child();
    }

    template <class Channel, class... Args>
        requires(!std::is_same_v<Channel, mutex_lock_t>)
    void child_completed(Channel channel, Args&&... args) noexcept {
        result_.store(channel, std::forward<Args>(args)...);
        end_child();
    }

    void end_child() noexcept {
        if (remaining_.arrive()) turn_ ? result_.send_to(receiver_) : ex::set_stopped(std::move(receiver_));
    }

    Receiver receiver_;
    ex::mutex::guard& turn_;
    kit::countdown remaining_{2};
    kit::stored_completion<in_turn_signatures_t<Child, env_of_t<Receiver>>> result_;
    connect_result_t<decltype(std::declval<ex::mutex&>().lock()), lock_receiver> locking_;
    connect_result_t<Child, child_receiver> child_;
};

template <class Child>
struct [[nodiscard]] in_turn_sender
    : kit::sender_base<in_turn_sender<Child>, in_turn_signatures_t<Child>, in_turn_t, turn_taker, Child> {
    using in_turn_sender::sender_base::connect;

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        return in_turn_signatures_t<Child, Env...>{};
    }

    template <class Receiver>
    static in_turn_operation<Child, Receiver> connect(in_turn_sender&& self, Receiver receiver) {
        return {self.data, std::move(self.child), receiver};
    }
};

}  // namespace ex::detail
