// holding takes a lock or a permit, runs a sender, and lets go as soon as that has completed.
//
//     query(text) | ex::holding(connections.acquire())
//     update(table) | ex::holding(table_lock.lock())
//
// It is a let_value whose argument is destroyed when its use ends, and not with the rest of the operation.
#pragma once

#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>

#include <ex/algorithms/let.hpp>
#include <ex/algorithms/then.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/end_of_use.hpp>
#include <ex/kit/storage.hpp>

namespace ex {

namespace why {
struct expected_a_sender_and_then_the_call_that_takes_what_it_needs_such_as_lock_or_acquire;
}  // namespace why

namespace detail {

template <class... Values>
struct held {
    std::optional<std::tuple<Values...>> values;
};

template <class... Values>
struct end_of_use<held<Values...>> {
    template <class... Results>
    static void run(held<Values...>& kept, const Results&... /*results*/) noexcept {
        kept.values.reset();
    }
};

struct make_held {
    template <class... Values>
    held<std::decay_t<Values>...> operator()(Values&&... values) const
        noexcept(kit::nothrow_storable<Values...>) {
        return {std::optional<std::tuple<std::decay_t<Values>...>>(std::in_place,
                                                                   std::forward<Values>(values)...)};
    }
};

template <class Sender>
struct work_while_held {
    Sender work;

    template <class Held>
    Sender operator()(Held& /*kept*/) noexcept(kit::nothrow_storable<Sender>) {
        return std::move(work);
    }
};

}  // namespace detail

/// `holding(sender, acquire)` runs `acquire`, keeps its values while `sender` runs, and destroys them before
/// it passes on the sender's result. It does not allocate. Beyond the standard.
struct holding_t
    : kit::adaptor<
          holding_t,
          why::expected_a_sender_and_then_the_call_that_takes_what_it_needs_such_as_lock_or_acquire> {
    template <sender Sender, sender Acquire, class Work = detail::work_while_held<std::decay_t<Sender>>>
    static let_sender<holding_t, set_value_t, Work, detail::made_t<then_t, Acquire, detail::make_held>>
    make_sender(Sender&& sender, Acquire&& acquire) noexcept(kit::nothrow_storable<Sender, Acquire>) {
        return {{Work{std::forward<Sender>(sender)},
                 then_t::make_sender(std::forward<Acquire>(acquire), detail::make_held{})}};
    }
};
inline constexpr holding_t holding{};

}  // namespace ex
