// Storage for a sender with any number of children, such that `auto&& [tag, data, a, b] = sender;` works.
// The sender also specialises std::tuple_size and std::tuple_element, as those of `unpacked`.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <ex/detail/meta.hpp>
#include <ex/detail/pack.hpp>

namespace ex::detail {

template <class Tag, class... Children>
struct with_children {
    using unpacked = pack<Tag, no_data, Children...>;

    EX_NO_UNIQUE_ADDRESS Tag tag;
    EX_NO_UNIQUE_ADDRESS no_data data;
    pack<Children...> children;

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

private:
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

}  // namespace ex::detail
