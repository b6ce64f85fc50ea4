// What the children of when_all share. Its range form uses this too, and so does a task that awaits either.
#pragma once

#include <exception>
#include <utility>

#include <ex/kit/children.hpp>
#include <ex/kit/end_of_use.hpp>
#include <ex/kit/first_failure.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/user_code.hpp>

namespace ex::kit {

/// A countdown of children, and the first_failure that stops them. `Signatures` are the algorithm's own.
///
/// A child keeps its completion and then calls arrive(), and the last to do so calls report_to(). `rooms` is
/// a pack or a range, with a child_values for each child.
template <class OuterToken, class Signatures>
class join : public countdown, public first_failure<OuterToken, Signatures> {
public:
    using countdown::countdown;

    /// Keeps the values in the child's `own` room, unless they will not be sent.
    template <class Rooms, class Room, class... Values>
    void keep_values([[maybe_unused]] Rooms& rooms, Room& own, Values&&... values) noexcept {
        if (count_of<set_value_t, Signatures> == 0 || this->has_failed()) {
            (detail::end_use(static_cast<Values&&>(values)), ...);  // the draft forbids a move
        } else if constexpr (nothrow_storable<Values...> ||
                             !has_signature<Signatures, set_error_t(std::exception_ptr)>) {
            own.store(static_cast<Values&&>(values)...);
        } else if (std::exception_ptr error =
                       kit::catch_exception([&] { own.store(static_cast<Values&&>(values)...); })) {
            keep_failure(rooms, ex::set_error, std::move(error));
        }
        own.settle();
    }

    /// Asks the other children to stop, and has the values that they have sent destroyed.
    template <class Rooms, class Channel, class... Error>
    void keep_failure(Rooms& rooms, Channel channel, Error&&... error) noexcept {
        if (!this->keep(channel, static_cast<Error&&>(error)...)) return;
        if constexpr (detail::is_pack<Rooms>) {
            rooms.apply([](auto&... each) { (each.settle(), ...); });
        } else {
            for (auto& each : rooms) each.settle();
        }
    }
};

}  // namespace ex::kit
