// into_variant turns a sender with several value signatures into one with a single signature.
//
//     parse(text) | ex::into_variant   // sends std::variant<std::tuple<int>, std::tuple<std::string>>
#pragma once

#include <type_traits>
#include <utility>
#include <variant>

#include <ex/algorithms/then.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/stored_completion.hpp>

namespace ex {

struct into_variant_t;

namespace detail {

template <class Variant>
struct wrap_in_variant {
    template <class... Values>
    Variant operator()(Values&&... values) const noexcept(nothrow_storable<Values...>) {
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
    using function = wrap_in_variant<gather_t<set_value_t, Set, decayed_tuple, variant_or_empty>>;
    using copies = stored_signatures_t<into_variant_t, only_t<set_value_t, Set>>;
    using signatures = std::conditional_t<is_mistake<copies>, copies,
                                          rewrite_t<Set, then_rule<into_variant_t, set_value_t, function>>>;
};

/// For the attributes: values stay values, unless copying them throws.
struct copying_rule : storing_rule<into_variant_t> {
    using channel = set_value_t;
};

template <class Child, class Tag = into_variant_t>
struct [[nodiscard]] into_variant_sender
    : with_value_tuple<typename into_variant_types<signatures_t<Child>>::signatures> {
    using sender_concept = sender_tag;
    template <class Connected, class Receiver>
    using child_receiver = then_receiver<
        typename into_variant_types<child_signatures_t<Connected, env_of_t<Receiver>>>::function, Receiver,
        set_value_t>;
    static constexpr bool completes_where_started = detail::completes_where_started<Child>;

    EX_NO_UNIQUE_ADDRESS Tag tag;
    EX_NO_UNIQUE_ADDRESS no_data data;
    Child child;

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        return typename into_variant_types<child_signatures_t<member_t<Self, Child>, Env...>>::signatures{};
    }

    template <receiver Receiver>
    auto connect(Receiver receiver) && noexcept(nothrow_connectable<Child, child_receiver<Child, Receiver>>) {
        return ex::connect(std::move(child), child_receiver<Child, Receiver>{{}, std::move(receiver)});
    }

    template <receiver Receiver>
        requires copyable<Child>
    auto connect(Receiver receiver) const& noexcept(
        nothrow_connectable<const Child&, child_receiver<const Child&, Receiver>>) {
        return ex::connect(child, child_receiver<const Child&, Receiver>{{}, std::move(receiver)});
    }

    adaptor_attributes<Child, copying_rule> get_env() const noexcept { return {{ex::get_env(child)}}; }
};

}  // namespace detail

/// `into_variant(sender)` sends a variant with one tuple for each of the sender's value signatures.
struct into_variant_t : detail::closure_adaptor<into_variant_t, why::expected_one_sender> {
    template <sender Sender>
    static constexpr detail::into_variant_sender<std::decay_t<Sender>> make_sender(Sender&& sender) noexcept(
        detail::nothrow_storable<Sender>) {
        return {{}, {}, {}, std::forward<Sender>(sender)};
    }
};
inline constexpr into_variant_t into_variant{};

}  // namespace ex
