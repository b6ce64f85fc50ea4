// How a sender's data, such as the function of `then`, gets into the operation.
#pragma once

#include <memory>
#include <type_traits>
#include <utility>

#include <ex/core/connect.hpp>
#include <ex/core/get_env.hpp>
#include <ex/core/operation_state.hpp>
#include <ex/core/queries.hpp>
#include <ex/detail/config.hpp>
#include <ex/detail/meta.hpp>
#include <ex/detail/pack.hpp>
#include <ex/kit/child_receiver.hpp>

namespace ex::detail {

template <class T, class Allocator>
inline constexpr bool wants_allocator = std::uses_allocator_v<T, Allocator>;
template <class Indices, class... Ts, class Allocator>
inline constexpr bool wants_allocator<indexed_pack<Indices, Ts...>, Allocator> =
    (wants_allocator<Ts, Allocator> || ...);
template <class First, class Second, class Allocator>
inline constexpr bool wants_allocator<std::pair<First, Second>, Allocator> =
    wants_allocator<First, Allocator> || wants_allocator<Second, Allocator>;

template <class Allocator>
inline constexpr bool is_std_allocator = false;
template <class T>
inline constexpr bool is_std_allocator<std::allocator<T>> = true;

template <class Env>
using allocator_of_t = decltype(get_allocator(std::declval<Env>()));

template <class Data, class Receiver>
concept takes_receivers_allocator =
    answers<env_of_t<Receiver>, get_allocator_t> && !is_std_allocator<allocator_of_t<env_of_t<Receiver>>> &&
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

template <class ChildReceiver>
struct carried_by;
template <template <class...> class ChildReceiver, class Data, class Receiver, class... More>
struct carried_by<ChildReceiver<Data, Receiver, More...>> {
    using data = Data;
    using receiver = Receiver;
    using by_reference = ChildReceiver<Data&, receiver_ref<Receiver>, More...>;
};

/// Keeps the data and the receiver, and gives the child a receiver that refers to both.
template <class ChildReceiver, class Child>
class carrying_operation {
    using parts = carried_by<ChildReceiver>;

public:
    using operation_state_concept = operation_state_tag;

    template <class Data>
    carrying_operation(Child&& child, Data&& data, typename parts::receiver& receiver)
        : data_(detail::data_for(receiver, std::forward<Data>(data))),
          receiver_(std::move(receiver)),
          child_(ex::connect(std::forward<Child>(child),
                             typename parts::by_reference{data_, {std::addressof(receiver_)}})) {}
    carrying_operation(carrying_operation&&) = delete;

    void start() & noexcept { ex::start(child_); }

private:
    typename parts::data data_;
    typename parts::receiver receiver_;
    connect_result_t<Child, typename parts::by_reference> child_;
};

/// Connects `child` to `ChildReceiver{data, receiver}`, so the adaptor needs no operation of its own.
/// A receiver must move without throwing, though; data that does not is kept in one after all.
template <class ChildReceiver, class Child, class Data, class Receiver>
EX_INLINE constexpr auto connect_with_data(Child&& child, Data&& data, Receiver& receiver) {
    if constexpr (nothrow_storable<ChildReceiver>) {
        return ex::connect(static_cast<Child&&>(child),
                           ChildReceiver{detail::data_for(receiver, static_cast<Data&&>(data)),
                                         static_cast<Receiver&&>(receiver)});
    } else {
        return carrying_operation<ChildReceiver, Child>(std::forward<Child>(child), std::forward<Data>(data),
                                                        receiver);
    }
}

template <class ChildReceiver, class Child, class Data>
concept nothrow_connect_with_data =
    nothrow_data_for<Data, typename carried_by<ChildReceiver>::receiver> && nothrow_storable<ChildReceiver> &&
    nothrow_connectable<Child, ChildReceiver>;

}  // namespace ex::detail
