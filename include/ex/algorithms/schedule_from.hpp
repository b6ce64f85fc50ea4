// schedule_from marks the place where work leaves a context, and by itself changes nothing.
//
// continues_on wraps its child in it. The domain of the context being left can then replace it: a GPU's,
// for example, to copy the results back first.
#pragma once

#include <memory>
#include <type_traits>
#include <utility>

#include <ex/core/connect.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/attributes.hpp>
#include <ex/kit/child_receiver.hpp>

namespace ex {

struct schedule_from_t;

namespace detail {

template <class Child, class Receiver>
class schedule_from_operation {
public:
    using operation_state_concept = operation_state_tag;

    schedule_from_operation(Child&& child, Receiver& receiver)
        : receiver_(std::move(receiver)),
          child_(ex::connect(std::forward<Child>(child),
                             child_receiver_ref<Receiver>{{std::addressof(receiver_)}})) {}
    schedule_from_operation(schedule_from_operation&&) = delete;

    void start() & noexcept { ex::start(child_); }

private:
    Receiver receiver_;
    connect_result_t<Child, child_receiver_ref<Receiver>> child_;
};

/// All there is to do is to hide non-forwarding queries, and under continues_on there are none.
template <class Receiver>
using filtered_t = std::conditional_t<std::is_same_v<env_of_t<Receiver>, child_env_t<Receiver>>, Receiver,
                                      child_receiver_ref<Receiver>>;

template <class Child, class Receiver>
auto connect_filtered(Child&& child, Receiver& receiver) {
    if constexpr (std::is_same_v<filtered_t<Receiver>, Receiver>) {
        return ex::connect(std::forward<Child>(child), std::move(receiver));
    } else {
        return schedule_from_operation<Child, Receiver>(std::forward<Child>(child), receiver);
    }
}

template <class Child, class Tag = schedule_from_t>
struct [[nodiscard]] schedule_from_sender : with_value_tuple<signatures_t<Child>> {
    using sender_concept = sender_tag;
    static constexpr bool completes_where_started = detail::completes_where_started<Child>;

    EX_NO_UNIQUE_ADDRESS Tag tag;
    EX_NO_UNIQUE_ADDRESS no_data data;
    Child child;

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        return child_signatures_t<member_t<Self, Child>, Env...>{};
    }

    template <receiver Receiver>
    auto connect(Receiver receiver) && noexcept(nothrow_connectable<Child, filtered_t<Receiver>>) {
        return detail::connect_filtered(std::move(child), receiver);
    }

    template <receiver Receiver>
        requires copyable<Child>
    auto connect(Receiver receiver) const& noexcept(nothrow_connectable<const Child&, filtered_t<Receiver>>) {
        return detail::connect_filtered(child, receiver);
    }

    adaptor_attributes<Child> get_env() const noexcept { return {{ex::get_env(child)}}; }
};

}  // namespace detail

/// `schedule_from(sender)` completes as the sender does, unless its domain replaces it.
struct schedule_from_t : detail::closure_adaptor<schedule_from_t, why::expected_one_sender> {
    template <sender Sender>
    static constexpr detail::schedule_from_sender<std::decay_t<Sender>> make_sender(Sender&& sender) noexcept(
        detail::nothrow_storable<Sender>) {
        return {{}, {}, {}, std::forward<Sender>(sender)};
    }
};
inline constexpr schedule_from_t schedule_from{};

}  // namespace ex
