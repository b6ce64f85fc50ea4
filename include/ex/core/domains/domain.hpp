// A domain is a scheduler's way to replace algorithms with its own, as a thread pool replaces bulk.
#pragma once

#include <type_traits>
#include <utility>

#include <ex/core/domains/tag_of.hpp>
#include <ex/core/sender.hpp>
#include <ex/detail/meta.hpp>

namespace ex {
namespace detail {

template <class Hook, class Tag, class Sender, class Env>
concept transforms = requires(Sender&& sender, const Env& env) {
    Hook().transform_sender(Tag(), std::forward<Sender>(sender), env);
};

template <class Sender, class Tag>
concept sender_for = sender<Sender> && std::is_same_v<tag_of_t<Sender>, Tag>;

template <class Tag, class Sender, class Env>
concept transformed_by_its_tag = transforms<tag_of_t<Sender>, Tag, Sender, Env>;

}  // namespace detail

/// The domain that replaces nothing. It leaves each sender to the algorithm that made it.
struct default_domain {
    template <class Tag, sender Sender, class Env>
        requires detail::transformed_by_its_tag<Tag, Sender, Env>
    static constexpr decltype(auto) transform_sender(Tag /*tag*/, Sender&& sender, const Env& env) noexcept(
        noexcept(tag_of_t<Sender>().transform_sender(Tag(), std::forward<Sender>(sender), env))) {
        return tag_of_t<Sender>().transform_sender(Tag(), std::forward<Sender>(sender), env);
    }

    template <class Tag, sender Sender, class Env>
    static constexpr Sender transform_sender(Tag /*tag*/, Sender&& sender, const Env& /*env*/) noexcept(
        std::is_lvalue_reference_v<Sender> || detail::nothrow_storable<Sender>) {
        return std::forward<Sender>(sender);
    }

    template <class Tag, sender Sender, class... Args>
        requires requires { Tag().apply_sender(std::declval<Sender>(), std::declval<Args>()...); }
    static constexpr decltype(auto) apply_sender(Tag /*tag*/, Sender&& sender, Args&&... args) noexcept(
        noexcept(Tag().apply_sender(std::declval<Sender>(), std::declval<Args>()...))) {
        return Tag().apply_sender(std::forward<Sender>(sender), std::forward<Args>(args)...);
    }
};

namespace detail {

template <class Domain, class Tag, class Sender, class Env>
using transform_result_t =
    decltype(Domain().transform_sender(Tag(), std::declval<Sender>(), std::declval<const Env&>()));

template <class Domain, class Tag, class Sender, class Env>
concept agrees_with_default =
    !transforms<Domain, Tag, Sender, Env> ||
    decays_to<transform_result_t<Domain, Tag, Sender, Env>,
              std::remove_cvref_t<transform_result_t<default_domain, Tag, Sender, Env>>>;

}  // namespace detail

/// The domain of a sender that may complete in any one of `Domains`.
template <class... Domains>
struct indeterminate_domain {
    indeterminate_domain() = default;
    template <class Domain>
    constexpr indeterminate_domain(Domain&& /*domain*/) noexcept {}  // NOLINT: any domain converts

    template <class Tag, sender Sender, class Env>
    static constexpr decltype(auto) transform_sender(Tag /*tag*/, Sender&& sender, const Env& env) noexcept(
        noexcept(default_domain::transform_sender(Tag(), std::forward<Sender>(sender), env))) {
        static_assert((detail::agrees_with_default<Domains, Tag, Sender, Env> && ...),
                      "this algorithm may run in several domains, and one of them replaces it: put "
                      "continues_on before it to say where it runs");
        return default_domain::transform_sender(Tag(), std::forward<Sender>(sender), env);
    }
};

namespace detail {

template <class T>
inline constexpr bool is_indeterminate = false;
template <class... Domains>
inline constexpr bool is_indeterminate<indeterminate_domain<Domains...>> = true;

template <class... Domains>
struct common_domain {
    using type = std::common_type_t<indeterminate_domain<>, indeterminate_domain<Domains>...>;
};
template <class... Domains>
    requires requires { typename std::common_type_t<Domains...>; }
struct common_domain<Domains...> : std::common_type<Domains...> {};

/// The one domain that covers all of `Domains`.
template <class... Domains>
using merged_domain_t = typename unique_t<Domains...>::template as<common_domain>::type;

/// The domain's algorithms run on a device such as a GPU, which cannot call ordinary functions.
template <class Domain>
concept device_domain = Domain::runs_on_a_device;

struct parallel_domain;

/// These replace bulk at most, and apply nothing themselves.
template <class... Domains>
concept library_domains = bool((among<Domains, void, default_domain, parallel_domain> && ...));

template <class Domain, class Tag, class Sender, class... Args>
concept applies =
    requires(Domain domain) { domain.apply_sender(Tag(), std::declval<Sender>(), std::declval<Args>()...); };

}  // namespace detail

/// Runs a consumer such as sync_wait: the domain's version of it, or else its own.
template <class Domain, class Tag, sender Sender, class... Args>
    requires detail::applies<Domain, Tag, Sender, Args...>
constexpr decltype(auto) apply_sender(Domain domain, Tag /*tag*/, Sender&& sender, Args&&... args) noexcept(
    noexcept(domain.apply_sender(Tag(), std::declval<Sender>(), std::declval<Args>()...))) {
    return domain.apply_sender(Tag(), std::forward<Sender>(sender), std::forward<Args>(args)...);
}

template <class Domain, class Tag, sender Sender, class... Args>
    requires(!detail::applies<Domain, Tag, Sender, Args...>) &&
            detail::applies<default_domain, Tag, Sender, Args...>
constexpr decltype(auto) apply_sender(
    Domain /*domain*/, Tag /*tag*/, Sender&& sender,
    Args&&... args) noexcept(noexcept(Tag().apply_sender(std::declval<Sender>(), std::declval<Args>()...))) {
    return Tag().apply_sender(std::forward<Sender>(sender), std::forward<Args>(args)...);
}

}  // namespace ex

template <class... Left, class... Right>
struct std::common_type<ex::indeterminate_domain<Left...>, ex::indeterminate_domain<Right...>> {
    using type = typename ex::detail::unique_t<Left..., Right...>::template as<ex::indeterminate_domain>;
};

template <class... Domains, class Other>
    requires(!ex::detail::is_indeterminate<Other>) && std::is_same_v<Other, std::decay_t<Other>>
struct std::common_type<ex::indeterminate_domain<Domains...>, Other> {
    using type = std::conditional_t<
        sizeof...(Domains) == 0, Other,
        typename ex::detail::unique_t<Domains..., Other>::template as<ex::indeterminate_domain>>;
};

template <class Other, class... Domains>
    requires(!ex::detail::is_indeterminate<Other>) && std::is_same_v<Other, std::decay_t<Other>>
struct std::common_type<Other, ex::indeterminate_domain<Domains...>>
    : std::common_type<ex::indeterminate_domain<Domains...>, Other> {};
