// The parts that are the same in every sender.
//
// C++26 writes one `connect(this Self&& self, Receiver)` for rvalues and lvalues alike. In C++20 a sender
// writes it as
//
//     template <class Self, class Receiver> static auto connect(Self&& self, Receiver receiver);
//
// and brings in the three members that call it with `using my_sender::sender_base::connect;`. If it takes
// only `my_sender&&`, an lvalue is copied first.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <ex/core/receiver.hpp>
#include <ex/core/sender.hpp>
#include <ex/detail/config.hpp>
#include <ex/kit/attributes.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>

namespace ex::detail {

// A domain unpacks a sender as `auto&& [tag, data, children...]`, so each is a member of one class.
template <class Tag, class Data, class... Children>
struct sender_members {
    EX_NO_UNIQUE_ADDRESS Tag tag;
    EX_NO_UNIQUE_ADDRESS Data data;

    static constexpr pack<> child_senders() noexcept { return {}; }
};

template <class Tag, class Data, class Child>
struct sender_members<Tag, Data, Child> {
    EX_NO_UNIQUE_ADDRESS Tag tag;
    EX_NO_UNIQUE_ADDRESS Data data;
    Child child;

    constexpr const Child& child_senders() const noexcept { return child; }
};

template <class Tag, class Data, class Child, class Second>
struct sender_members<Tag, Data, Child, Second> {
    EX_NO_UNIQUE_ADDRESS Tag tag;
    EX_NO_UNIQUE_ADDRESS Data data;
    Child child;
    Second second;

    constexpr pack<const Child&, const Second&> child_senders() const noexcept { return {{child}, {second}}; }
};

/// A sender with a pack of children unpacks as a tuple does. It derives its std::tuple_size and
/// std::tuple_element from those of `unpacked`.
template <class Tag, class Data, class Indices, class... Children>
struct sender_members<Tag, Data, indexed_pack<Indices, Children...>> {
    using unpacked = pack<Tag, Data, Children...>;

    EX_NO_UNIQUE_ADDRESS Tag tag;
    EX_NO_UNIQUE_ADDRESS Data data;
    pack<Children...> children;

    constexpr const pack<Children...>& child_senders() const noexcept { return children; }

    template <std::size_t Index>
    constexpr auto& get() & noexcept {
        return part<Index>(*this);
    }
    template <std::size_t Index>
    constexpr const auto& get() const& noexcept {
        return part<Index>(*this);
    }
    template <std::size_t Index>
    constexpr auto&& get() && noexcept {
        return std::move(part<Index>(*this));
    }

    template <std::size_t Index, class Self>
    static constexpr auto& part(Self& self) noexcept {
        if constexpr (Index == 0) {
            return self.tag;
        } else if constexpr (Index == 1) {
            return self.data;
        } else {
            return self.children.template get<Index - 2>();
        }
    }
};

template <class Self, class Receiver>
concept connects_as =
    requires { std::remove_cvref_t<Self>::connect(std::declval<Self>(), std::declval<Receiver>()); };

/// What the static connect is given for an lvalue: the lvalue if it takes that, and otherwise a copy.
template <class Lvalue, class Receiver>
using connected_as_t = std::conditional_t<connects_as<Lvalue, Receiver>, Lvalue, std::remove_cvref_t<Lvalue>>;

}  // namespace ex::detail

namespace ex::kit {

/// `like_t<Self, T>` is `T`, `T&` or `const T&`: how a sender of type `Self` passes on its member of type
/// `T`. `forward_like<Self>(member)` does so, as it does in C++23.
using detail::forward_like;
using detail::like_t;

/// `completes_where_started<Sender>` holds if the sender has a true constant of that name. Every completion
/// then happens on the scheduler that started it, so nobody needs to go back there.
using detail::completes_where_started;

/// The base of a sender that the algorithm `Tag` makes. It has the members `tag` and `data`, and for the
/// children `child`, or `child` and `second`, or `children` if they are given as one pack.
///
/// `Signatures` is what the sender sends, as far as that is known without an environment. If an environment
/// can change it, the sender also writes get_completion_signatures.
template <class Derived, class Signatures, class Tag, class Data, class... Children>
struct sender_base : detail::sender_members<Tag, Data, Children...>, detail::with_value_tuple<Signatures> {
    using sender_concept = sender_tag;
    using is_built_on_the_kit = void;

    template <class Source = Data, class... Sources>
        requires(sizeof...(Sources) == sizeof...(Children)) &&
                (!std::is_base_of_v<sender_base, std::remove_cvref_t<Source>>)
    EX_INLINE constexpr sender_base(Source&& source, Sources&&... sources)  // NOLINT: so that braces will do
        : detail::sender_members<Tag, Data, Children...>{
              {}, static_cast<Source&&>(source), static_cast<Sources&&>(sources)...} {}

    template <class Self>
    static consteval Signatures get_completion_signatures() {
        return {};
    }

    template <receiver Receiver, class Self = Derived>
    EX_INLINE constexpr auto connect(Receiver receiver) && noexcept(
        noexcept(Self::connect(std::declval<Self>(), std::declval<Receiver>()))) {
        return Self::connect(static_cast<Self&&>(*this), static_cast<Receiver&&>(receiver));
    }

    template <receiver Receiver, detail::copyable Self = Derived>
    EX_INLINE constexpr auto connect(Receiver receiver) & noexcept(
        noexcept(Self::connect(static_cast<detail::connected_as_t<Self&, Receiver>>(std::declval<Self&>()),
                               std::declval<Receiver>()))) {
        using passed = detail::connected_as_t<Self&, Receiver>;
        return Self::connect(static_cast<passed>(static_cast<Self&>(*this)),
                             static_cast<Receiver&&>(receiver));
    }

    template <receiver Receiver, detail::copyable Self = Derived>
    EX_INLINE constexpr auto connect(Receiver receiver) const& noexcept(noexcept(
        Self::connect(static_cast<detail::connected_as_t<const Self&, Receiver>>(std::declval<const Self&>()),
                      std::declval<Receiver>()))) {
        using passed = detail::connected_as_t<const Self&, Receiver>;
        return Self::connect(static_cast<passed>(static_cast<const Self&>(*this)),
                             static_cast<Receiver&&>(receiver));
    }
};

/// A sender_base for an adaptor that completes wherever its one child did. Its signatures are the child's,
/// rewritten by `Rule`, whose member `channel` names the channel that it changes. The attributes follow from
/// the same rule.
template <class Derived, class Tag, class Data, class Child, class Rule = detail::unchanged_rule>
struct adaptor_sender : sender_base<Derived, rewrite_t<signatures_t<Child>, Rule>, Tag, Data, Child> {
    using adaptor_sender::sender_base::sender_base;

    static constexpr bool completes_where_started = kit::completes_where_started<Child>;

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        return rewrite_t<child_signatures_t<like_t<Self, Child>, Env...>, Rule>{};
    }

    adaptor_attributes<Child, Rule> get_env() const noexcept { return {{ex::get_env(this->child)}}; }
};

}  // namespace ex::kit
