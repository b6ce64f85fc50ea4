// bulk calls a function for every index below a count, with the child's values, and then sends them on.
//
//     ex::just(image) | ex::bulk(ex::par, rows, [](int row, picture& p) { blur(p, row); })
//
// This file has the plain loop. A scheduler's domain may replace it, as the thread pool's does for the
// parallel policies: see contexts/backend/parallel_bulk.hpp.
#pragma once

#include <concepts>
#include <type_traits>
#include <utility>

#include <ex/algorithms/adaptor_operation.hpp>
#include <ex/algorithms/execution_policy.hpp>
#include <ex/core/errors/dropped_sender.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/sender_base.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/user_code.hpp>

namespace ex {

struct bulk_t;
struct bulk_chunked_t;

namespace why {
struct expected_a_sender_a_policy_an_integer_count_and_a_copyable_function;
struct the_function_must_take_an_index_and_then_the_values_of_the_sender_before_it;
struct the_function_must_take_begin_and_end_and_then_the_values_of_the_sender_before_it;
}  // namespace why

namespace detail {

/// A function of one index, as a function of a range of them. `bulk` calls its function as const if it can.
template <class Tag, class Function>
struct for_each_index {
    template <class... Args>
    using callee = std::conditional_t<std::is_same_v<Tag, bulk_t> &&
                                          invocable<const std::remove_reference_t<Function>&, Args...>,
                                      const std::remove_reference_t<Function>&, Function&>;

    Function function;

    template <class Shape, class... Values, class Callee = callee<Shape, Values&...>>
        requires invocable<Callee, Shape, Values&...>
    constexpr void operator()(Shape begin, Shape end,
                              Values&... values) noexcept(nothrow_invocable<Callee, Shape, Values&...>) {
        for (; begin != end; ++begin) kit::invoke(static_cast<Callee>(function), Shape(begin), values...);
    }
};

/// Runs the items from `begin` to `end`.
template <class Tag, class Function, class Shape, class... Values>
constexpr void run_items(Function& function, Shape begin, Shape end, Values&... values) {
    if constexpr (std::is_same_v<Tag, bulk_chunked_t>) {
        kit::invoke(function, Shape(begin), Shape(end), values...);
    } else {
        for_each_index<Tag, Function&>{function}(begin, end, values...);
    }
}

template <class Function, class... Args>
concept returns_sender = holds_sender<invoke_result_t<Function, Args...>>;

template <class Tag, class Shape, class Function>
struct bulk_rule {
    using channel = set_value_t;
    static constexpr bool chunked = std::is_same_v<Tag, bulk_chunked_t>;
    using body = std::conditional_t<chunked, Function, for_each_index<Tag, Function>>;

    template <class... Values>
    static constexpr bool nothrow = nothrow_invocable<body&, Shape, Shape, Values&...>;

    template <class... Values>
    static constexpr bool makes_sender() noexcept {
        if constexpr (chunked) {
            return returns_sender<Function&, Shape, Shape, Values&...>;
        } else {
            return returns_sender<typename body::template callee<Shape, Values&...>, Shape, Values&...>;
        }
    }

    template <class... Values>
    static auto rewrite(set_value_t (*)(Values...)) {
        if constexpr (makes_sender<Values...>()) {
            return mistake<Tag, why::the_function_returns_a_sender_which_would_never_run_so_use_for_each,
                           Function>{};
        } else if constexpr (invocable<body&, Shape, Shape, Values&...>) {
            return kit::merge_t<completion_signatures<set_value_t(Values...)>,
                                kit::exception_unless<nothrow<Values...>>>{};
        } else {
            using reason = std::conditional_t<
                chunked,
                why::the_function_must_take_begin_and_end_and_then_the_values_of_the_sender_before_it,
                why::the_function_must_take_an_index_and_then_the_values_of_the_sender_before_it>;
            return mistake<Tag, reason, Function, set_value_t(Values...)>{};
        }
    }
};

template <class Bulk, class Child, class Receiver>
struct bulk_operation : adaptor_operation<bulk_operation<Bulk, Child, Receiver>, Child, Receiver,
                                          typename Bulk::data_type, set_value_t> {
    using bulk_operation::adaptor_operation::adaptor_operation;

    template <class... Values>
    void intercept(Values&&... values) noexcept {
        const auto run_all = [&] {
            auto& [policy, shape, function] = this->data;
            if (shape > 0)
                detail::run_items<decltype(Bulk::tag)>(function, decltype(shape){0}, shape, values...);
        };
        if (kit::try_or_set_error<Bulk::rule::template nothrow<Values...>>(this->receiver, run_all))
            ex::set_value(std::move(this->receiver), std::forward<Values>(values)...);
    }
};

/// An adaptor in the simple form calls connect as a member, and that should not cost it the parallel version.
template <class Sender, class Receiver>
concept asks_domain =
    simple_receiver<Receiver> && !decays_to<final_sender_t<Sender, Receiver>, std::remove_cvref_t<Sender>>;

template <class Tag, class Policy, class Shape, class Function, class Child>
struct [[nodiscard]] bulk_sender
    : kit::adaptor_sender<bulk_sender<Tag, Policy, Shape, Function, Child>, Tag,
                          kit::pack<Policy, Shape, Function>, Child, bulk_rule<Tag, Shape, Function>> {
    using bulk_sender::adaptor_sender::connect;
    using rule = bulk_rule<Tag, Shape, Function>;
    using data_type = kit::pack<Policy, Shape, Function>;

    static constexpr bool completes_where_started = false;  // A parallel version may end on another thread.

    template <class Self, class Receiver,
              class Operation = bulk_operation<bulk_sender, kit::like_t<Self, Child>, Receiver>>
        requires(!asks_domain<Self, Receiver>)
    static Operation connect(Self&& self, Receiver receiver) noexcept(
        kit::nothrow_connect<Self, Receiver, typename Operation::child_receiver>) {
        return {kit::forward_like<Self>(self.data), kit::forward_like<Self>(self.child), std::move(receiver)};
    }

    template <class Self, class Receiver>
        requires asks_domain<Self, Receiver>
    static auto connect(Self&& self, Receiver receiver) {
        return ex::connect(std::forward<Self>(self), std::move(receiver));
    }
};

template <class Tag>
struct bulk_adaptor
    : kit::adaptor<Tag, why::expected_a_sender_a_policy_an_integer_count_and_a_copyable_function> {
    template <sender Sender, class Policy, std::integral Shape, kit::storable Function>
        requires is_execution_policy_v<Policy> && copyable<std::decay_t<Function>>
    static constexpr bulk_sender<Tag, Policy, Shape, std::decay_t<Function>, std::decay_t<Sender>>
    make_sender(Sender&& sender, Policy policy, Shape shape, Function&& function) noexcept(
        kit::nothrow_storable<Sender, Function, std::decay_t<Function>>) {
        return {
            {kit::make_pack(policy, shape, std::forward<Function>(function)), std::forward<Sender>(sender)}};
    }
};

}  // namespace detail

/// `bulk_chunked(sender, policy, count, f)` calls `f(begin, end, values...)` for ranges that cover the count.
struct bulk_chunked_t : detail::bulk_adaptor<bulk_chunked_t> {};
inline constexpr bulk_chunked_t bulk_chunked{};

/// `bulk_unchunked(sender, policy, count, f)` calls `f(index, values...)`, handing out one index at a time.
struct bulk_unchunked_t : detail::bulk_adaptor<bulk_unchunked_t> {};
inline constexpr bulk_unchunked_t bulk_unchunked{};

/// `bulk(sender, policy, count, f)` calls `f(index, values...)` for each index.
struct bulk_t : detail::bulk_adaptor<bulk_t> {
    /// It becomes bulk_chunked when connected, so a domain has one form fewer to replace.
    template <detail::sender_for<bulk_t> Sender, class Env>
        requires detail::is_signature_set<detail::member_signatures_t<Sender, Env>>
    static constexpr auto transform_sender(set_value_t /*pass*/, Sender&& sender,
                                           const Env& /*env*/) noexcept(kit::nothrow_storable<Sender>) {
        using function = std::remove_cvref_t<decltype(sender.data.template get<2>())>;
        return bulk_chunked_t::make_sender(
            // NOLINTNEXTLINE(bugprone-use-after-move): each member is taken once
            std::forward<Sender>(sender).child, sender.data.template get<0>(), sender.data.template get<1>(),
            detail::for_each_index<bulk_t, function>{std::forward<Sender>(sender).data.template get<2>()});
    }
};
inline constexpr bulk_t bulk{};

}  // namespace ex
