// into_variant turns a sender with several value signatures into one with a single signature.
//
//     parse(text) | ex::into_variant   // sends std::variant<std::tuple<int>, std::tuple<std::string>>
#pragma once

#include <type_traits>
#include <utility>
#include <variant>

#include <ex/algorithms/then.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/attributes.hpp>
#include <ex/kit/consumer.hpp>
#include <ex/kit/operation_base.hpp>
#include <ex/kit/sender_base.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/stored_completion.hpp>

namespace ex {

struct into_variant_t;

namespace detail {

template <class Variant>
struct wrap_in_variant {
    template <class... Values>
    Variant operator()(Values&&... values) const noexcept(kit::nothrow_storable<Values...>) {
        return Variant(std::in_place_type<decayed_tuple<Values...>>, std::forward<Values>(values)...);
    }
};

/// The rule of the `then` that does the work, for a child whose signatures are `Set`.
template <class Set>
struct into_variant_types {
    using signatures = Set;
};
template <class Set>
    requires is_signature_set<Set>
struct into_variant_types<Set> {
    using function = wrap_in_variant<kit::gather_t<set_value_t, Set, decayed_tuple, variant_or_empty>>;
    using copies = kit::stored_signatures_t<into_variant_t, kit::only_t<set_value_t, Set>>;
    using signatures = std::conditional_t<kit::is_mistake<copies>, copies,
                                          kit::rewrite_t<Set, then_rule<function, into_variant_t>>>;
};

/// For the attributes: values stay values, unless copying them throws.
struct copying_rule : storing_rule<into_variant_t> {
    using channel = set_value_t;
};

template <class Child>
struct [[nodiscard]] into_variant_sender
    : kit::sender_base<into_variant_sender<Child>,
                       typename into_variant_types<kit::signatures_t<Child>>::signatures, into_variant_t,
                       kit::no_data, Child> {
    using into_variant_sender::sender_base::connect;

    static constexpr bool completes_where_started = kit::completes_where_started<Child>;

    template <class Self, class... Env>
    using types = into_variant_types<kit::child_signatures_t<kit::like_t<Self, Child>, Env...>>;

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        return typename types<Self, Env...>::signatures{};
    }

    template <class Self, class Receiver, class Function = typename types<Self, env_of_t<Receiver>>::function,
              class Operation = then_operation<Function, kit::like_t<Self, Child>, Receiver>>
    static Operation connect(Self&& self, Receiver receiver) noexcept(
        kit::nothrow_connect<Self, Receiver, typename Operation::child_receiver>) {
        return {Function{}, kit::forward_like<Self>(self.child), std::move(receiver)};
    }

    kit::adaptor_attributes<Child, copying_rule> get_env() const noexcept {
        return {{ex::get_env(this->child)}};
    }
};

}  // namespace detail

/// `into_variant(sender)` sends a variant with one tuple for each of the sender's value signatures.
struct into_variant_t : detail::wrapping_adaptor<into_variant_t, detail::into_variant_sender> {};
inline constexpr into_variant_t into_variant{};

}  // namespace ex
