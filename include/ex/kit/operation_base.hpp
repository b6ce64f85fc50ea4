// The parts that are the same in every operation.
#pragma once

#include <memory>
#include <type_traits>
#include <utility>

#include <ex/core/connect.hpp>
#include <ex/core/get_env.hpp>
#include <ex/core/operation_state.hpp>
#include <ex/core/queries.hpp>
#include <ex/detail/config.hpp>
#include <ex/kit/storage.hpp>

namespace ex::detail {

template <class T, class Allocator>
inline constexpr bool wants_allocator = std::uses_allocator_v<T, Allocator>;
template <class Indices, class... Ts, class Allocator>
inline constexpr bool wants_allocator<indexed_pack<Indices, Ts...>, Allocator> =
    (wants_allocator<Ts, Allocator> || ...);
template <class First, class Second, class Allocator>
inline constexpr bool wants_allocator<std::pair<First, Second>, Allocator> =
    wants_allocator<First, Allocator> || wants_allocator<Second, Allocator>;

template <class Env>
using allocator_of_t = std::remove_cvref_t<decltype(get_allocator(std::declval<Env>()))>;

template <class Data, class Receiver>
concept takes_receivers_allocator =
    answers<env_of_t<Receiver>, get_allocator_t> &&
    wants_allocator<std::remove_cvref_t<Data>, allocator_of_t<env_of_t<Receiver>>>;

/// The data to put into an operation: rebuilt with the receiver's allocator, if it has one that the data
/// can use, and otherwise as it is.
template <class Data, class Receiver>
EX_INLINE constexpr decltype(auto) data_for([[maybe_unused]] const Receiver& receiver, Data&& data) {
    using plain = std::remove_cvref_t<Data>;
    if constexpr (!takes_receivers_allocator<Data, Receiver>) {
        return static_cast<Data&&>(data);
    } else if constexpr (is_pack<plain>) {
        return std::forward<Data>(data).apply([&]<class... Ts>(Ts&&... elements) {
            return detail::make_pack(detail::data_for(receiver, std::forward<Ts>(elements))...);
        });
    } else {
        return std::make_obj_using_allocator<plain>(get_allocator(get_env(receiver)),
                                                    std::forward<Data>(data));
    }
}

template <class Data, class Receiver>
concept nothrow_data_for = !takes_receivers_allocator<Data, Receiver> && nothrow_storable<Data>;

}  // namespace ex::detail

namespace ex::kit {

/// The base of an operation: it keeps the receiver and the sender's data, and cannot move. If the receiver's
/// environment has an allocator that the data can use, the data is built with it.
template <class Receiver, class Data = no_data>
struct operation_base {
    using operation_state_concept = operation_state_tag;

    template <class Source = Data>
    EX_INLINE constexpr explicit operation_base(Receiver&& target, Source&& source = {})
        : receiver(static_cast<Receiver&&>(target)),
          data(detail::data_for(receiver, static_cast<Source&&>(source))) {}

    // The receiver is first because it may own the memory that the data uses.
    EX_NO_UNIQUE_ADDRESS Receiver receiver;
    EX_NO_UNIQUE_ADDRESS Data data;

private:
    operation_base(operation_base&&) noexcept;  // NOLINT: not deleted, as in ex::immovable
};

/// `nothrow_connectable<Child, Receiver>` holds if connecting the two cannot throw.
using detail::nothrow_connectable;

/// `never_throws_in<Sender, Env...>` holds if a sender that is connected later, when its receiver's type is
/// not yet known, cannot bring an exception about.
using detail::never_throws_in;

/// Whether a sender of type `Self` can, without throwing, put its data in an operation_base for `Receiver`
/// and connect its child, if it has one, to `ChildReceiver`.
template <class Self, class Receiver, class ChildReceiver = void>
concept nothrow_connect =
    detail::nothrow_data_for<detail::like_t<Self, decltype(std::declval<Self>().data)>, Receiver> &&
    (std::is_void_v<ChildReceiver> ||
     nothrow_connectable<detail::like_t<Self, decltype(std::declval<Self>().child)>, ChildReceiver>);

}  // namespace ex::kit
