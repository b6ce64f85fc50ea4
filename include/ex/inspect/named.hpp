// named labels a step, for describe, traces and deadlock reports.
//
//     read(path) | ex::then(parse) | ex::named("parse")
//
// Where nobody can be watching, it connects its child directly and leaves nothing in the operation.
#pragma once

#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <ex/inspect/tracer.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/operation_base.hpp>
#include <ex/kit/sender_base.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>

namespace ex {

namespace why {
struct expected_a_sender_and_then_a_name;
}  // namespace why

namespace detail {

struct step_label {
    std::string text;
    source_line where;
};

template <class Child, class Tag>
struct [[nodiscard]] named_sender : kit::adaptor_sender<named_sender<Child, Tag>, Tag, step_label, Child> {
    using named_sender::adaptor_sender::connect;
    using makes_its_own_step = void;

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        return kit::signatures_t<kit::like_t<Self, Child>, Env...>{};
    }

    template <class Self, class Receiver>
    static auto connect(Self&& self,
                        Receiver receiver) noexcept(kit::nothrow_connect<Self, Receiver, Receiver>) {
        if constexpr (answers<env_of_t<Receiver>, get_observer_t>) {
            const step_origin origin{detail::spelled<Tag>(), self.data.where};
            return traced_operation<connect_t, kit::like_t<Self, Child>, Receiver>(
                kit::forward_like<Self>(self.child), std::move(receiver), origin,
                kit::forward_like<Self>(self.data.text));
        } else {
            return ex::connect(kit::forward_like<Self>(self.child), std::move(receiver));
        }
    }
};

template <class Tag>
struct named_adaptor : kit::adaptor<named_adaptor<Tag>, why::expected_a_sender_and_then_a_name> {
    template <sender Sender>
    static named_sender<std::decay_t<Sender>, Tag> make_sender(Sender&& sender, step_label label) noexcept(
        kit::nothrow_storable<Sender>) {
        return {{std::move(label), std::forward<Sender>(sender)}};
    }
};

/// Whether the arguments are perhaps a sender, and then something that converts to `Last`.
template <class Last, class... Args>
inline constexpr bool ends_with_a = false;
template <class Last, class Only>
inline constexpr bool ends_with_a<Last, Only> = std::is_convertible_v<Only, Last>;
template <class Last, class First, class Second>
inline constexpr bool ends_with_a<Last, First, Second> = sender<First> && std::is_convertible_v<Second, Last>;

}  // namespace detail

/// `named(sender, name)` or `sender | named(name)` labels the sender with a copy of `name`, and with the
/// line of this call. Beyond the standard.
struct named_t {
    template <sender Sender>
    [[nodiscard]] auto operator()(Sender&& sender, std::string_view name,
                                  detail::source_line where = detail::source_line::here()) const {
        return detail::named_adaptor<named_t>{}(std::forward<Sender>(sender),
                                                detail::step_label{std::string(name), where});
    }

    [[nodiscard]] auto operator()(std::string_view name,
                                  detail::source_line where = detail::source_line::here()) const {
        return detail::named_adaptor<named_t>{}(detail::step_label{std::string(name), where});
    }

    template <class... Args, class Why = why::expected_a_sender_and_then_a_name>
        requires(!detail::ends_with_a<std::string_view, Args...>)
    auto operator()(Args&&... args) const;
};
inline constexpr named_t named{};

}  // namespace ex
