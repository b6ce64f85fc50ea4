// Where domains have their say. connect calls this first, and connects whatever comes out.
#pragma once

#include <type_traits>
#include <utility>

#include <ex/core/completion_queries.hpp>
#include <ex/core/domains/domain.hpp>
#include <ex/core/operation_state.hpp>
#include <ex/core/sender.hpp>

namespace ex {
namespace detail {

/// The first pass, tagged set_value, asks the domain where the sender completes. The second, tagged
/// start, asks the domain where it starts.
template <class Pass, class Sender, class Env>
struct domain_of_pass {
    using type = start_domain_t<Env>;
};
template <class Sender, class Env>
struct domain_of_pass<set_value_t, Sender, Env> {
    using type = completion_domain_t<void, Sender, Env>;
};

template <class Pass, class Sender, class Env,
          class Domain = typename domain_of_pass<Pass, Sender, Env>::type>
concept replaced_by_domain = !std::is_same_v<Domain, default_domain> && transforms<Domain, Pass, Sender, Env>;

template <class Pass, class Sender, class Env>
concept replaced_in_pass = replaced_by_domain<Pass, Sender, Env> || transformed_by_its_tag<Pass, Sender, Env>;

/// starts_on is defined as other algorithms, but has an operation of its own that does the same and costs
/// less. It uses that unless a user's domain could tell the difference.
template <class Sender, class Env>
concept connects_directly =
    std::remove_cvref_t<Sender>::template has_library_domains<Env> && library_domains<start_domain_t<Env>>;

/// False for nearly every sender, and then connect skips all of this file.
template <class Sender, class Env>
concept replaced = sender<Sender> && !connects_directly<Sender, std::remove_cvref_t<Env>> &&
                   (replaced_in_pass<set_value_t, Sender, std::remove_cvref_t<Env>> ||
                    replaced_in_pass<start_t, Sender, std::remove_cvref_t<Env>>);

/// One pass: replaces the sender again and again, until its type stops changing.
template <class Pass, class Sender, class Env>
struct transform_pass {
    static constexpr bool nothrow = std::is_lvalue_reference_v<Sender> || nothrow_storable<Sender>;

    static constexpr Sender run(Sender&& sender, const Env& /*env*/) noexcept(nothrow) {
        return std::forward<Sender>(sender);
    }
};

template <class Pass, class Sender, class Env>
    requires replaced_in_pass<Pass, Sender, Env>
struct transform_pass<Pass, Sender, Env> {
    using domain = std::conditional_t<replaced_by_domain<Pass, Sender, Env>,
                                      typename domain_of_pass<Pass, Sender, Env>::type, default_domain>;
    using result = transform_result_t<domain, Pass, Sender, Env>;
    using next = std::conditional_t<std::is_lvalue_reference_v<result>, result, std::remove_cvref_t<result>>;
    static constexpr bool is_final = decays_to<next, std::remove_cvref_t<Sender>>;

    static constexpr bool nothrow = [] {
        constexpr bool step = noexcept(
            next(domain().transform_sender(Pass(), std::declval<Sender>(), std::declval<const Env&>())));
        if constexpr (is_final) {
            return step;
        } else {
            return step && transform_pass<Pass, next, Env>::nothrow;
        }
    }();

    static constexpr decltype(auto) run(Sender&& sender, const Env& env) noexcept(nothrow) {
        if constexpr (is_final) {
            return static_cast<next>(domain().transform_sender(Pass(), std::forward<Sender>(sender), env));
        } else {
            return transform_pass<Pass, next, Env>::run(
                domain().transform_sender(Pass(), std::forward<Sender>(sender), env), env);
        }
    }
};

template <class Sender, class Env>
using second_pass = transform_pass<start_t,
                                   decltype(transform_pass<set_value_t, Sender, Env>::run(
                                       std::declval<Sender>(), std::declval<const Env&>())),
                                   Env>;

}  // namespace detail

/// The sender that really runs when `sender` is connected to a receiver with environment `env`.
template <sender Sender, class Env>
constexpr decltype(auto) transform_sender(Sender&& sender, const Env& env) noexcept(
    detail::transform_pass<set_value_t, Sender, Env>::nothrow && detail::second_pass<Sender, Env>::nothrow) {
    return detail::second_pass<Sender, Env>::run(
        detail::transform_pass<set_value_t, Sender, Env>::run(std::forward<Sender>(sender), env), env);
}

namespace detail {

template <class Sender, class Env>
using transformed_t = decltype(ex::transform_sender(std::declval<Sender>(), std::declval<Env>()));

}  // namespace detail
}  // namespace ex
