// in_order runs a sender at once, but completes only when those that were started before it have had their
// turn.
//
// They line up at a mutex as they start. Each puts its guard where its caller says, and so the turn lasts for
// as long as the caller keeps that. A stop request does not end the wait, so a result that is there is not
// lost. Those that come after a failure are stopped.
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

struct in_order_t {};

struct order_line {
    ex::mutex lock;
    bool has_failed = false;
};

struct order_ticket {
    order_line* line;
    ex::mutex::guard* turn;
};

template <class Child, class... Env>
using in_order_signatures_t =
    kit::merge_t<kit::stored_signatures_t<in_order_t, kit::child_signatures_t<Child, Env...>>,
                 completion_signatures<set_stopped_t()>>;

template <class Child, class Receiver>
class in_order_operation {
    using child_receiver = kit::reporting_receiver<in_order_operation, kit::child_env_t<Receiver>>;
    using lock_env = env<copied_prop<get_stop_token_t, never_stop_token>, kit::child_env_t<Receiver>>;
    using lock_receiver = kit::reporting_receiver<in_order_operation, lock_env, mutex_lock_t>;

public:
    using operation_state_concept = operation_state_tag;

    in_order_operation(order_ticket taker, Child&& child, Receiver& receiver)
        : receiver_(std::move(receiver)),
          taker_(taker),
          locking_(ex::connect(taker.line->lock.lock(), lock_receiver{this})),
          child_(ex::connect(std::move(child), child_receiver{this})) {}

    void start() & noexcept {
        ex::start(locking_);
        ex::start(child_);
    }

private:
    friend child_receiver;
    friend lock_receiver;

    kit::child_env_t<Receiver> env_for_child() const noexcept { return kit::child_env(receiver_); }
    lock_env env_for_child(mutex_lock_t /*kind*/) const noexcept { return {{}, env_for_child()}; }

    template <class Channel, class... Guard>
    void child_completed(mutex_lock_t /*kind*/, Channel /*channel*/, Guard&&... guard) noexcept {
        ((void)(*taker_.turn = std::forward<Guard>(guard)), ...);
        end_child();
    }

    template <class Channel, class... Args>
        requires(!std::is_same_v<Channel, mutex_lock_t>)
    void child_completed(Channel channel, Args&&... args) noexcept {
        result_.store(channel, std::forward<Args>(args)...);
        is_failure_ =
            std::is_same_v<Channel, set_error_t> ||
            (std::is_same_v<Channel, set_stopped_t> && !detail::receiver_token(receiver_).stop_requested());
        end_child();
    }

    void end_child() noexcept {
        if (!remaining_.arrive()) return;
        if (taker_.line->has_failed) return ex::set_stopped(std::move(receiver_));
        taker_.line->has_failed = is_failure_;
        result_.send_to(receiver_);
    }

    Receiver receiver_;
    order_ticket taker_;
    bool is_failure_ = false;
    kit::countdown remaining_{2};
    kit::stored_completion<in_order_signatures_t<Child, env_of_t<Receiver>>> result_;
    connect_result_t<decltype(std::declval<ex::mutex&>().lock()), lock_receiver> locking_;
    connect_result_t<Child, child_receiver> child_;
};

template <class Child>
struct [[nodiscard]] in_order_sender : kit::sender_base<in_order_sender<Child>, in_order_signatures_t<Child>,
                                                        in_order_t, order_ticket, Child> {
    using in_order_sender::sender_base::connect;

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        return in_order_signatures_t<Child, Env...>{};
    }

    template <class Receiver>
    static in_order_operation<Child, Receiver> connect(in_order_sender&& self, Receiver receiver) {
        return {self.data, std::move(self.child), receiver};
    }
};

}  // namespace ex::detail
