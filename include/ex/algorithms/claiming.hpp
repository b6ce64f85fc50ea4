// A step that takes the claim of a when_any once its child has succeeded. A stream puts it before the step
// that uses an item up, so that a read which loses leaves the item for the next.
#pragma once

#include <type_traits>
#include <utility>

#include <ex/core/connect.hpp>
#include <ex/kit/child_receiver.hpp>
#include <ex/kit/claimant.hpp>
#include <ex/kit/operation_base.hpp>
#include <ex/kit/sender_base.hpp>

namespace ex::detail {

template <class Child, class Receiver>
class claiming_operation : public kit::operation_base<Receiver> {
public:
    using child_receiver = kit::reporting_receiver<claiming_operation, kit::child_env_t<Receiver>>;

    claiming_operation(Child&& child, Receiver&& next)
        : claiming_operation::operation_base(std::move(next)),
          child_(ex::connect(std::move(child), child_receiver{this})) {}

    void start() & noexcept { ex::start(child_); }

private:
    friend child_receiver;

    kit::child_env_t<Receiver> env_for_child() const noexcept { return kit::child_env(this->receiver); }

    template <class Channel, class... Error>
    void child_completed([[maybe_unused]] Channel pass_on, Error&&... error) noexcept {
        if constexpr (std::is_same_v<Channel, set_value_t>) {
            const auto place = [this] {
                return detail::start_scheduler_or_inline(ex::get_env(this->receiver));
            };
            claimant_.take(this->receiver, place, {std::addressof(this->receiver)});
        } else {
            pass_on(std::move(this->receiver), std::forward<Error>(error)...);
        }
    }

    EX_NO_UNIQUE_ADDRESS plain_claimant<Receiver, start_scheduler_or_inline_t<env_of_t<Receiver>>> claimant_;
    connect_result_t<Child, child_receiver> child_;
};

struct claiming_t {};

struct claiming_rule {
    using channel = set_value_t;
    static completion_signatures<set_value_t(), set_stopped_t()> rewrite(set_value_t (*)());
};

/// `Child` sends no values.
template <class Child>
struct [[nodiscard]] claiming_sender
    : kit::adaptor_sender<claiming_sender<Child>, claiming_t, kit::no_data, Child, claiming_rule> {
    using claiming_sender::adaptor_sender::connect;

    template <class Receiver, class Operation = claiming_operation<Child, Receiver>>
    static Operation connect(claiming_sender&& self, Receiver receiver) noexcept(
        kit::nothrow_connectable<Child, typename Operation::child_receiver>) {
        return {std::move(self.child), std::move(receiver)};
    }
};

}  // namespace ex::detail
