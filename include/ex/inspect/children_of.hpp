// Finds the senders inside a sender, whoever wrote it.
//
// A sender declares them with a const member child_senders(), as those on the kit do. In any other they are
// looked for among the members of an aggregate, or failing that among a class template's arguments, in which
// case only their types are known.
#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <ex/core/connect.hpp>
#include <ex/core/domains/tag_of.hpp>

namespace ex::detail {

/// A sender, or a simple adaptor that does not say what it sends.
template <class T>
concept describable = std::is_class_v<T> && (sender<T> || untyped_sender<T, any_receiver_in<env<>>>);

/// Calls `visit(pointer)` for the senders that `*part` is or holds.
template <describable T, class Visit>
void visit_senders(const T* part, Visit& visit) {
    visit(part);
}

template <class Visit>
void visit_senders(const volatile void* /*other*/, Visit& /*visit*/) {}

/// The first element stands for them all.
template <class T, class Allocator, class Visit>
void visit_senders([[maybe_unused]] const std::vector<T, Allocator>* parts, [[maybe_unused]] Visit& visit) {
    if constexpr (describable<T>) visit(parts != nullptr && !parts->empty() ? parts->data() : nullptr);
}

template <class... Ts, class Visit>
void visit_senders(const std::tuple<Ts...>* parts, Visit& visit) {
    if (parts == nullptr) {
        (detail::visit_senders(static_cast<const std::remove_cvref_t<Ts>*>(nullptr), visit), ...);
    } else {
        std::apply([&](const auto&... each) { (detail::visit_senders(std::addressof(each), visit), ...); },
                   *parts);
    }
}

template <std::size_t... Is, class... Ts, class Visit>
void visit_senders([[maybe_unused]] const indexed_pack<std::index_sequence<Is...>, Ts...>* parts,
                   [[maybe_unused]] Visit& visit) {
    (detail::visit_senders(parts != nullptr ? std::addressof(parts->template get<Is>()) : nullptr, visit),
     ...);
}

/// Initialises any member of `Aggregate`, but not a base.
template <class Aggregate, std::size_t Position>
struct member_initializer {
    template <class T>
        requires(!std::is_base_of_v<T, Aggregate>)
    operator T&() const&;  // NOLINT
    template <class T>
        requires(!std::is_base_of_v<T, Aggregate>)
    operator T() const&&;  // NOLINT
};

template <class Aggregate, std::size_t... Is>
consteval bool has_exactly(std::index_sequence<Is...> /*members*/) {
    if constexpr (std::is_constructible_v<Aggregate, member_initializer<Aggregate, Is>...>) {
        return !std::is_constructible_v<Aggregate, member_initializer<Aggregate, Is>...,
                                        member_initializer<Aggregate, 0>> &&
               !requires { Aggregate{member_initializer<Aggregate, Is>{}..., {}}; };
    } else {
        return false;
    }
}

template <class Aggregate, std::size_t Count>
concept has_members =
    std::is_aggregate_v<Aggregate> && detail::has_exactly<Aggregate>(std::make_index_sequence<Count>{});

/// References to the members of a small aggregate, or nothing for any other type.
template <class T>
auto members_of([[maybe_unused]] const T& object) {
    if constexpr (has_members<T, 5>) {
        const auto& [a, b, c, d, e] = object;
        return std::tie(a, b, c, d, e);
    } else if constexpr (has_members<T, 4>) {
        const auto& [a, b, c, d] = object;
        return std::tie(a, b, c, d);
    } else if constexpr (has_members<T, 3>) {
        const auto& [a, b, c] = object;
        return std::tie(a, b, c);
    } else if constexpr (has_members<T, 2>) {
        const auto& [a, b] = object;
        return std::tie(a, b);
    } else if constexpr (has_members<T, 1>) {
        const auto& [a] = object;
        return std::tie(a);
    }
}

template <class Sender, class Visit>
void visit_template_arguments(const Sender* /*sender*/, Visit& /*visit*/) {}

template <template <class...> class Template, class... Arguments, class Visit>
void visit_template_arguments(const Template<Arguments...>* /*sender*/, Visit& visit) {
    const auto visit_type = [&]<class T>(std::type_identity<T>) {
        if constexpr (requires { sizeof(T); } && std::is_class_v<T>) {
            detail::visit_senders(static_cast<const T*>(nullptr), visit);
        }
    };
    (visit_type(std::type_identity<std::remove_cvref_t<Arguments>>{}), ...);
}

/// Calls `visit(pointer)` for each child of `*sender`. A null pointer stands for a sender's type alone.
template <class Sender, class Visit>
void visit_children(const Sender* sender, Visit visit) {
    if constexpr (requires { sender->child_senders(); }) {
        if (sender == nullptr) {
            detail::visit_senders(
                static_cast<const std::remove_cvref_t<decltype(sender->child_senders())>*>(nullptr), visit);
        } else {
            const auto& declared = sender->child_senders();
            detail::visit_senders(std::addressof(declared), visit);
        }
    } else if constexpr (requires { typename Sender::promise_type; }) {
        // What a task sends is no part of its work, even if it is a sender.
    } else if constexpr (std::is_void_v<decltype(detail::members_of(*sender))>) {
        detail::visit_template_arguments(sender, visit);
    } else if (sender == nullptr) {
        detail::visit_senders(static_cast<const decltype(detail::members_of(*sender))*>(nullptr), visit);
    } else {
        const auto all = detail::members_of(*sender);
        detail::visit_senders(&all, visit);
    }
}

}  // namespace ex::detail
