// A step that takes the claim of a when_any once its child has succeeded. A stream puts it before the step
// that uses an item up, so that a read which loses leaves the item for the next.
#pragma once

#include <utility>

#include <ex/algorithms/adaptor_operation.hpp>
#include <ex/kit/claimant.hpp>
#include <ex/kit/sender_base.hpp>

namespace ex::detail {

template <class Child, class Receiver>
struct claiming_operation : adaptor_operation<claiming_operation<Child, Receiver>, Child, Receiver, no_data,
                                              set_value_t, /*GoesOn=*/true> {
    using claiming_operation::adaptor_operation::adaptor_operation;

    void intercept() noexcept {
        const auto place = [this] { return detail::start_scheduler_or_inline(ex::get_env(this->receiver)); };
        claimant.take(this->receiver, place, {std::addressof(this->receiver)});
    }

    EX_NO_UNIQUE_ADDRESS plain_claimant<Receiver, start_scheduler_or_inline_t<env_of_t<Receiver>>> claimant;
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
        return {no_data{}, std::move(self.child), std::move(receiver)};
    }
};

}  // namespace ex::detail
