// The sender of an algorithm that is defined as a combination of others. Its tag's transform_sender makes
// that combination, and ex::connect calls it, so this sender has no operation.
#pragma once

#include <utility>

#include <ex/core/connect.hpp>
#include <ex/kit/sender_base.hpp>

namespace ex::detail {

template <class Derived, class Signatures, class Tag, class Data, class... Children>
struct lowered_sender : kit::sender_base<Derived, Signatures, Tag, Data, Children...> {
    using lowered_sender::sender_base::connect;
    using lowered_sender::sender_base::sender_base;

    /// For those who call the member, as an adaptor in the simple form does.
    template <class Self, class Receiver>
        requires transformed_by_its_tag<set_value_t, Self, env_of_t<Receiver>>
    static auto connect(Self&& self, Receiver receiver) {
        auto lowered = Tag::transform_sender(ex::set_value, std::forward<Self>(self), ex::get_env(receiver));
        return ex::connect(std::move(lowered), std::move(receiver));
    }
};

}  // namespace ex::detail
