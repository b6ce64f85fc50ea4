// bulk calls a function for every index below a count, with the child's values, and then sends them on.
//
//     ex::just(image) | ex::bulk(ex::par, rows, [](int row, picture& p) { blur(p, row); })
//
// This file has the plain loop. A scheduler's domain may replace it, as the thread pool's does for the
// parallel policies: see contexts/parallel/parallel_bulk.hpp.
#pragma once

#include <concepts>
#include <type_traits>
#include <utility>

#include <ex/algorithms/execution_policy.hpp>
#include <ex/detail/pack.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/attributes.hpp>
#include <ex/kit/claim.hpp>
#include <ex/kit/operation_base.hpp>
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

/// A function of one index, as a function of a range of them.
template <class Function>
struct for_each_index {
    Function function;

    template <class Shape, class... Values>
        requires invocable<Function&, Shape, Values&...>
    constexpr void operator()(Shape begin, Shape end,
                              Values&... values) noexcept(nothrow_invocable<Function&, Shape, Values&...>) {
        for (; begin != end; ++begin) detail::invoke(function, Shape(begin), values...);
    }
};

/// Runs the items from `begin` to `end`.
template <class Tag, class Function, class Shape, class... Values>
constexpr void run_items(Function& function, Shape begin, Shape end, Values&... values) {
    if constexpr (std::is_same_v<Tag, bulk_chunked_t>) {
        detail::invoke(function, Shape(begin), Shape(end), values...);
    } else {
        for_each_index<Function&>{function}(begin, end, values...);
    }
}

template <class Tag, class Shape, class Function>
struct bulk_rule {
    using channel = set_value_t;
    static constexpr bool chunked = std::is_same_v<Tag, bulk_chunked_t>;
    using body = std::conditional_t<chunked, Function, for_each_index<Function>>;

    template <class... Values>
    static constexpr bool nothrow = nothrow_invocable<body&, Shape, Shape, Values&...>;

    template <class... Values>
    static auto rewrite(set_value_t (*)(Values...)) {
        if constexpr (invocable<body&, Shape, Shape, Values&...>) {
            return merge_t<completion_signatures<set_value_t(Values...)>,
                           exception_unless<nothrow<Values...>>>{};
        } else {
            using reason = std::conditional_t<
                chunked,
                why::the_function_must_take_begin_and_end_and_then_the_values_of_the_sender_before_it,
                why::the_function_must_take_an_index_and_then_the_values_of_the_sender_before_it>;
            return mistake<Tag, reason, Function, set_value_t(Values...)>{};
        }
    }
};

template <class Data, class Receiver, class Tag, class Rule>
struct bulk_receiver {
    using receiver_concept = receiver_tag;
    Data data;
    EX_NO_UNIQUE_ADDRESS Receiver receiver;

    template <class... Values>
    void set_value(Values&&... values) && noexcept {
        const auto run_all = [&] {
            auto shape = data.template get<1>();
            if (shape > 0)
                detail::run_items<Tag>(data.template get<2>(), decltype(shape){0}, shape, values...);
        };
        if (detail::try_or_set_error<Rule::template nothrow<Values...>>(receiver, run_all)) {
            ex::set_value(std::move(receiver), std::forward<Values>(values)...);
        }
    }
    template <class Error>
    void set_error(Error&& error) && noexcept {
        ex::set_error(std::move(receiver), std::forward<Error>(error));
    }
    void set_stopped() && noexcept { ex::set_stopped(std::move(receiver)); }
    last_child_env_t<Receiver> get_env() const noexcept { return detail::last_child_env(receiver); }
};

template <class Tag, class Policy, class Shape, class Function, class Child>
struct [[nodiscard]] bulk_sender : with_value_tuple<signatures_t<Child>> {
    using sender_concept = sender_tag;
    using rule = bulk_rule<Tag, Shape, Function>;
    using data_type = pack<Policy, Shape, Function>;
    template <class Receiver>
    using child_receiver = bulk_receiver<data_type, Receiver, Tag, rule>;

    EX_NO_UNIQUE_ADDRESS Tag tag;
    data_type data;
    Child child;

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        return rewrite_t<child_signatures_t<member_t<Self, Child>, Env...>, rule>{};
    }

    template <receiver Receiver>
    auto connect(Receiver receiver) && noexcept(
        nothrow_connect_with_data<child_receiver<Receiver>, Child, data_type>) {
        return connect_as(std::move(*this), receiver);
    }

    template <receiver Receiver>
        requires copyable<Child>
    auto connect(Receiver receiver) const& noexcept(
        nothrow_connect_with_data<child_receiver<Receiver>, const Child&, const data_type&>) {
        return connect_as(*this, receiver);
    }

    adaptor_attributes<Child, rule> get_env() const noexcept { return {{ex::get_env(child)}}; }

private:
    // The simple form calls connect as a member, and that should not cost it the parallel version.
    template <class Self, class Receiver>
    static auto connect_as(Self&& self, Receiver& receiver) {
        if constexpr (!decays_to<final_sender_t<Self, Receiver>, bulk_sender>) {
            return ex::connect(std::forward<Self>(self), std::move(receiver));
        } else {
            return detail::connect_with_data<child_receiver<Receiver>>(
                // NOLINTNEXTLINE(bugprone-use-after-move): each member is taken once
                std::forward<Self>(self).child, std::forward<Self>(self).data, receiver);
        }
    }
};

template <class Tag>
struct bulk_adaptor : adaptor<Tag, why::expected_a_sender_a_policy_an_integer_count_and_a_copyable_function> {
    template <sender Sender, class Policy, std::integral Shape, storable Function>
        requires is_execution_policy_v<Policy> && copyable<std::decay_t<Function>>
    static constexpr bulk_sender<Tag, Policy, Shape, std::decay_t<Function>, std::decay_t<Sender>>
    make_sender(Sender&& sender, Policy policy, Shape shape,
                Function&& function) noexcept(nothrow_storable<Sender, Function>) {
        return {
            {}, {}, {{policy}, {shape}, {std::forward<Function>(function)}}, std::forward<Sender>(sender)};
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
    template <sender Sender, class Env>
        requires detail::is_signature_set<detail::member_signatures_t<Sender, Env>>
    static constexpr auto transform_sender(set_value_t /*pass*/, Sender&& sender,
                                           const Env& /*env*/) noexcept(detail::nothrow_storable<Sender>) {
        using function = std::remove_cvref_t<decltype(sender.data.template get<2>())>;
        return bulk_chunked_t::make_sender(
            // NOLINTNEXTLINE(bugprone-use-after-move): each member is taken once
            std::forward<Sender>(sender).child, sender.data.template get<0>(), sender.data.template get<1>(),
            detail::for_each_index<function>{std::forward<Sender>(sender).data.template get<2>()});
    }
};
inline constexpr bulk_t bulk{};

}  // namespace ex
