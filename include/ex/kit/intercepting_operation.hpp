// The base of an adaptor's operation that deals with one channel of its child, and lets the other two pass.
#pragma once

#include <type_traits>

#include <ex/detail/config.hpp>
#include <ex/kit/child_env.hpp>
#include <ex/kit/child_receiver.hpp>
#include <ex/kit/claim.hpp>
#include <ex/kit/operation_base.hpp>

namespace ex::kit {

/// An operation_base with a `child_receiver`. The child's completions on `Channel` go to
/// `Derived::intercept(args...)`, and the others are the operation's result.
///
/// `GoesOn` says whether intercept() starts more work, as that of let_value does. If not, it completes the
/// receiver.
template <class Derived, class Receiver, class Data, class Channel, bool GoesOn = false>
class intercepting_operation : public operation_base<Receiver, Data> {
    static constexpr bool value_is_result = !GoesOn || !std::is_same_v<Channel, set_value_t>;
    using inner_env = std::conditional_t<value_is_result, last_child_env_t<Receiver>, child_env_t<Receiver>>;

public:
    using child_receiver = reporting_receiver<Derived, inner_env>;
    using intercepting_operation::operation_base::operation_base;

private:
    friend child_receiver;

    EX_INLINE inner_env env_for_child() const noexcept {
        if constexpr (value_is_result) {
            return kit::last_child_env(this->receiver);
        } else {
            return kit::child_env(this->receiver);
        }
    }

    template <class Arrived, class... Args>
    EX_INLINE void child_completed([[maybe_unused]] Arrived pass_on, Args&&... args) noexcept {
        if constexpr (!std::is_same_v<Arrived, Channel>) {
            pass_on(static_cast<Receiver&&>(this->receiver), static_cast<Args&&>(args)...);
        } else if constexpr (GoesOn && value_is_result) {
            // The rivals go on only afterwards, so further work that is ready at once still comes first.
            [[maybe_unused]] const auto rivals = kit::give_back_claim(this->receiver);
            static_cast<Derived*>(this)->intercept(static_cast<Args&&>(args)...);
        } else {
            static_cast<Derived*>(this)->intercept(static_cast<Args&&>(args)...);
        }
    }
};

}  // namespace ex::kit
