// How a sender's data, such as the function of `then`, gets into the operation.
#pragma once

#include <memory>
#include <type_traits>
#include <utility>

#include <ex/core/connect.hpp>
#include <ex/core/get_env.hpp>
#include <ex/core/operation_state.hpp>
#include <ex/core/queries.hpp>
#include <ex/core/receiver.hpp>
#include <ex/detail/meta.hpp>
#include <ex/detail/pack.hpp>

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
constexpr decltype(auto) data_for([[maybe_unused]] const Receiver& receiver, Data&& data) {
    using plain = std::remove_cvref_t<Data>;
    if constexpr (!takes_receivers_allocator<Data, Receiver>) {
        return static_cast<Data&&>(data);
    } else if constexpr (is_pack<plain>) {
        return std::forward<Data>(data).apply([&]<class... Ts>(Ts&&... elements) {
            return detail::make_pack(detail::data_for(receiver, std::forward<Ts>(elements))...);
        });
    } else {
        return std::make_obj_using_allocator<plain>(get_allocator(get_env(receiver)), std::forward<Data>(data));
    }
}

template <class Data, class Receiver>
concept nothrow_data_for = !takes_receivers_allocator<Data, Receiver> && nothrow_storable<Data>;

/// Keeps the data and the receiver, and gives the child a receiver that refers to both.
template <template <class, class> class ChildReceiver, class Child, class Data, class Receiver>
class carrying_operation {
public:
    using operation_state_concept = operation_state_tag;

    template <class Source>
    carrying_operation(Child&& child, Source&& data, Receiver receiver)
        : data_(std::forward<Source>(data)),
          receiver_(std::move(receiver)),
          child_(ex::connect(std::forward<Child>(child), child_receiver{data_, {&receiver_}})) {}
    carrying_operation(carrying_operation&&) = delete;

    void start() & noexcept { ex::start(child_); }

private:
    using child_receiver = ChildReceiver<Data&, receiver_ref<Receiver>>;

    Data data_;
    Receiver receiver_;
    connect_result_t<Child, child_receiver> child_;
};

/// Connects `child` to `ChildReceiver{data, receiver}`, so the adaptor needs no operation of its own.
/// A receiver must move without throwing, though; data that does not is kept in one after all.
template <template <class, class> class ChildReceiver, class Child, class Data, class Receiver>
constexpr auto connect_with_data(Child&& child, Data&& data, Receiver& receiver) {
    using plain = std::remove_cvref_t<Data>;
    if constexpr (nothrow_storable<plain, Receiver>) {
        return ex::connect(static_cast<Child&&>(child),
                           ChildReceiver<plain, Receiver>{detail::data_for(receiver, static_cast<Data&&>(data)),
                                                          static_cast<Receiver&&>(receiver)});
    } else {
        decltype(auto) ready = detail::data_for(receiver, std::forward<Data>(data));
        return carrying_operation<ChildReceiver, Child, plain, Receiver>(
            std::forward<Child>(child), std::forward<decltype(ready)>(ready), std::move(receiver));
    }
}

template <template <class, class> class ChildReceiver, class Child, class Data, class Receiver>
concept nothrow_connect_with_data =
    nothrow_data_for<Data, Receiver> && nothrow_storable<std::remove_cvref_t<Data>, Receiver> &&
    nothrow_connectable<Child, ChildReceiver<std::remove_cvref_t<Data>, Receiver>>;

}  // namespace ex::detail
