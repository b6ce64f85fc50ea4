// finally runs a cleanup after a sender, however that ended, and then sends the sender's result.
//
//     transfer(connection) | ex::finally(disconnect(connection))
//
// The cleanup cannot be cancelled, and its values are dropped. If it fails, that error replaces a value or
// a stop, but not an error that came first.
#pragma once

#include <type_traits>
#include <utility>

#include <ex/algorithms/call_sender.hpp>
#include <ex/core/errors/dropped_sender.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/child_env.hpp>
#include <ex/kit/child_receiver.hpp>
#include <ex/kit/end_of_use.hpp>
#include <ex/kit/operation_base.hpp>
#include <ex/kit/returning_receiver.hpp>
#include <ex/kit/sender_base.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/stored_completion.hpp>

namespace ex {

struct finally_t;

namespace why {
struct expected_a_sender_and_then_a_cleanup_sender_or_a_function_without_parameters;
}  // namespace why

namespace detail {

template <class Env>
using cleanup_env_t = env<copied_prop<get_stop_token_t, never_stop_token>, forwarding_env_t<Env>>;

template <class Child, class Cleanup, class... Env>
using finally_signatures_t = kit::stored_signatures_t<
    finally_t,
    kit::merge_t<kit::child_signatures_t<Child, Env...>,
                 errors_without_values_t<finally_t, kit::signatures_t<Cleanup, cleanup_env_t<Env>...>>>>;

struct cleanup_kind {};

template <class Child, class Cleanup, class Receiver>
class finally_operation : kit::job {
public:
    using child_receiver = kit::reporting_receiver<finally_operation, kit::last_child_env_t<Receiver>>;
    using cleanup_receiver =
        kit::reporting_receiver<finally_operation, cleanup_env_t<env_of_t<Receiver>>, cleanup_kind>;
    using operation_state_concept = operation_state_tag;

    // The cleanup is connected now, so that nothing can fail between the work and its start.
    finally_operation(Child&& child, Cleanup&& cleanup, Receiver& receiver)
        : kit::job(&clean_up),
          receiver_(std::move(receiver)),
          cleanup_(ex::connect(std::forward<Cleanup>(cleanup), cleanup_receiver{this})) {
        child_.emplace_from([&] { return ex::connect(std::forward<Child>(child), child_receiver{this}); });
    }

    void start() & noexcept {
        receiver_.hold_context();
        ex::start(*child_);
    }

private:
    friend child_receiver;
    friend cleanup_receiver;

    kit::last_child_env_t<Receiver> env_for_child() const noexcept { return kit::last_child_env(receiver_); }
    cleanup_env_t<env_of_t<Receiver>> env_for_child(cleanup_kind /*kind*/) const noexcept {
        return {{}, kit::child_env(receiver_)};
    }

    template <class Channel, class... Args>
    void child_completed(Channel channel, Args&&... args) noexcept {
        result_.store(channel, std::forward<Args>(args)...);
        failed_ = std::is_same_v<Channel, set_error_t>;
        // The cleanup may wait for something that the child holds, as a scope's join does.
        child_.reset();
        if (receiver_.return_to_scheduler(*this, kit::completes_where_started<Child>)) trampoline::run(*this);
    }

    static void clean_up(kit::job* self) noexcept {
        ex::start(static_cast<finally_operation*>(self)->cleanup_);
    }

    template <class Channel, class... Args>
    void child_completed(cleanup_kind /*kind*/, [[maybe_unused]] Channel channel,
                         [[maybe_unused]] Args&&... args) noexcept {
        if constexpr (std::is_same_v<Channel, set_error_t>) {
            if (!failed_) result_.store(channel, std::forward<Args>(args)...);
        } else {
            kit::discard(std::forward<Args>(args)...);
        }
        result_.send_to(receiver_);
    }

    kit::returning_receiver<Receiver> receiver_;
    bool failed_ = false;
    kit::stored_completion<finally_signatures_t<Child, Cleanup, env_of_t<Receiver>>> result_;
    connect_result_t<Cleanup, cleanup_receiver> cleanup_;
    kit::slot<connect_result_t<Child, child_receiver>> child_;
};

template <class Child, class Cleanup>
struct [[nodiscard]] finally_sender
    : kit::sender_base<finally_sender<Child, Cleanup>, kit::signatures_t<Child>, finally_t, kit::no_data,
                       Child, Cleanup> {
    using finally_sender::sender_base::connect;

    static constexpr bool completes_where_started = kit::completes_where_started<Cleanup>;

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        return finally_signatures_t<kit::like_t<Self, Child>, kit::like_t<Self, Cleanup>, Env...>{};
    }

    template <
        class Self, class Receiver,
        class Operation = finally_operation<kit::like_t<Self, Child>, kit::like_t<Self, Cleanup>, Receiver>>
    static Operation connect(Self&& self, Receiver receiver) noexcept(
        kit::nothrow_connectable<kit::like_t<Self, Child>, typename Operation::child_receiver> &&
        kit::nothrow_connectable<kit::like_t<Self, Cleanup>, typename Operation::cleanup_receiver>) {
        return {kit::forward_like<Self>(self.child), kit::forward_like<Self>(self.second), receiver};
    }
};

}  // namespace detail

/// `finally(sender, cleanup)` runs the sender `cleanup`, on the start scheduler and deaf to stop requests,
/// after `sender` has ended in any way. The cleanup may also be a function, which may return a sender. It
/// does not allocate. Beyond the standard.
struct finally_t
    : kit::adaptor<finally_t,
                   why::expected_a_sender_and_then_a_cleanup_sender_or_a_function_without_parameters> {
    template <sender Sender, sender Cleanup>
    static constexpr detail::finally_sender<std::decay_t<Sender>, std::decay_t<Cleanup>> make_sender(
        Sender&& sender, Cleanup&& cleanup) noexcept(kit::nothrow_storable<Sender, Cleanup>) {
        return {{kit::no_data{}, std::forward<Sender>(sender), std::forward<Cleanup>(cleanup)}};
    }

    template <sender Sender, kit::storable Function,
              class Call = detail::call_sender_t<finally_t, std::decay_t<Function>>>
        requires(!ex::sender<Function>)
    static constexpr detail::finally_sender<std::decay_t<Sender>, Call> make_sender(
        Sender&& sender, Function&& cleanup) noexcept(kit::nothrow_storable<Sender, Function, Call>) {
        return {{kit::no_data{}, std::forward<Sender>(sender),
                 Call{{std::forward<Function>(cleanup), ex::just()}}}};
    }
};
inline constexpr finally_t finally{};

}  // namespace ex
