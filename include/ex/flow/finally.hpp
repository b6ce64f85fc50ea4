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
#include <ex/flow/step_receiver.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/child_receiver.hpp>
#include <ex/kit/child_value.hpp>
#include <ex/kit/returning_receiver.hpp>
#include <ex/kit/stored_completion.hpp>

namespace ex {

struct finally_t;

namespace why {
struct expected_a_sender_and_then_a_cleanup_sender_or_a_function_without_parameters;
}  // namespace why

namespace detail {

template <class Env>
using cleanup_env_t = env<prop<get_stop_token_t, never_stop_token>, forwarding_env_t<Env>>;

template <class Child, class Cleanup, class... Env>
using finally_signatures_t =
    stored_signatures_t<finally_t,
                        merge_t<child_signatures_t<Child, Env...>,
                                only_t<set_error_t, signatures_t<Cleanup, cleanup_env_t<Env>...>>>>;

template <class Child, class Cleanup, class Receiver>
class finally_operation : job {
    using child_receiver = reporting_receiver<finally_operation, child_env_t<Receiver>>;
    using cleanup_receiver = step_receiver<finally_operation, cleanup_env_t<env_of_t<Receiver>>>;

public:
    using operation_state_concept = operation_state_tag;

    // The cleanup is connected now, so that nothing can fail between the work and its start.
    finally_operation(Child&& child, Cleanup&& cleanup, Receiver& receiver)
        : job(&clean_up),
          receiver_(receiver),
          cleanup_(ex::connect(std::forward<Cleanup>(cleanup), cleanup_receiver{this})) {
        child_.emplace_from([&] { return ex::connect(std::forward<Child>(child), child_receiver{this}); });
    }

    void start() & noexcept {
        receiver_.hold_home();
        ex::start(*child_);
    }

private:
    friend child_receiver;
    friend cleanup_receiver;

    child_env_t<Receiver> env_for_child() const noexcept { return detail::child_env(receiver_); }
    cleanup_env_t<env_of_t<Receiver>> env_for_step() const noexcept { return {{}, env_for_child()}; }

    template <class Channel, class... Args>
    void child_completed(Channel channel, Args&&... args) noexcept {
        result_.store(channel, std::forward<Args>(args)...);
        failed_ = std::is_same_v<Channel, set_error_t>;
        // The cleanup may wait for something that the child holds, as a scope's join does.
        child_.reset();
        if (receiver_.go_home(*this, completes_where_started<Child>)) trampoline::run(*this);
    }

    static void clean_up(job* self) noexcept { ex::start(static_cast<finally_operation*>(self)->cleanup_); }

    template <class Channel, class... Args>
    void step_completed([[maybe_unused]] Channel channel, [[maybe_unused]] Args&&... args) noexcept {
        if constexpr (std::is_same_v<Channel, set_error_t>) {
            if (!failed_) result_.store(channel, std::forward<Args>(args)...);
        } else {
            detail::discard(std::forward<Args>(args)...);
        }
        result_.send_to(receiver_);
    }

    returning_receiver<Receiver> receiver_;
    bool failed_ = false;
    stored_completion<finally_signatures_t<Child, Cleanup, env_of_t<Receiver>>> result_;
    connect_result_t<Cleanup, cleanup_receiver> cleanup_;
    slot<connect_result_t<Child, child_receiver>> child_;
};

template <class Child, class Cleanup, class Tag = finally_t>
struct [[nodiscard]] finally_sender : with_value_tuple<signatures_t<Child>> {
    using sender_concept = sender_tag;
    template <class Self, class Receiver>
    static constexpr bool nothrow =
        nothrow_connectable_in<member_t<Self, Child>, child_env_t<Receiver>> &&
        nothrow_connectable_in<member_t<Self, Cleanup>, cleanup_env_t<env_of_t<Receiver>>>;
    static constexpr bool completes_where_started = detail::completes_where_started<Cleanup>;

    EX_NO_UNIQUE_ADDRESS Tag tag;
    EX_NO_UNIQUE_ADDRESS no_data data;
    Child child;
    Cleanup cleanup;

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        return finally_signatures_t<member_t<Self, Child>, member_t<Self, Cleanup>, Env...>{};
    }

    template <receiver Receiver>
    finally_operation<Child, Cleanup, Receiver> connect(Receiver receiver) && noexcept(
        nothrow<finally_sender, Receiver>) {
        return {std::move(child), std::move(cleanup), receiver};
    }

    template <receiver Receiver>
        requires copyable<Child, Cleanup>
    finally_operation<const Child&, const Cleanup&, Receiver> connect(Receiver receiver) const& noexcept(
        nothrow<const finally_sender&, Receiver>) {
        return {child, cleanup, receiver};
    }
};

}  // namespace detail

/// `finally(sender, cleanup)` runs the sender `cleanup`, on the start scheduler and deaf to stop requests,
/// after `sender` has ended in any way. The cleanup may also be a function, which may return a sender. It
/// does not allocate. Beyond the standard.
struct finally_t
    : detail::adaptor<finally_t,
                      why::expected_a_sender_and_then_a_cleanup_sender_or_a_function_without_parameters> {
    template <sender Sender, sender Cleanup>
    static constexpr detail::finally_sender<std::decay_t<Sender>, std::decay_t<Cleanup>> make_sender(
        Sender&& sender, Cleanup&& cleanup) noexcept(detail::nothrow_storable<Sender, Cleanup>) {
        return {{}, {}, {}, std::forward<Sender>(sender), std::forward<Cleanup>(cleanup)};
    }

    template <sender Sender, detail::storable Function,
              class Call = detail::call_sender_t<finally_t, std::decay_t<Function>>>
        requires(!ex::sender<Function>)
    static constexpr detail::finally_sender<std::decay_t<Sender>, Call> make_sender(
        Sender&& sender, Function&& cleanup) noexcept(detail::nothrow_storable<Sender, Function>) {
        return {{}, {}, {}, std::forward<Sender>(sender), Call{{}, {}, std::forward<Function>(cleanup), {}}};
    }
};
inline constexpr finally_t finally{};

}  // namespace ex
