#pragma once

#include <cstddef>
#include <new>

#include <ex/detail/config.hpp>
#include <ex/detail/meta.hpp>

namespace ex::detail {

template <class... Ts>
consteval std::size_t largest_size() {
    std::size_t largest = 1;
    ((largest = sizeof(Ts) > largest ? sizeof(Ts) : largest), ...);
    return largest;
}

/// gdb cannot see the types in a pack of template arguments, but it can in a function's parameters.
template <class Function>
struct types_for_debugger {};

/// A slot for an object of any one of several distinct types.
template <class... Ts>
class one_of : types_for_debugger<void(Ts*...)> {
public:
    EX_INLINE one_of() noexcept {}  // NOLINT: the storage is raw on purpose
    one_of(one_of&&) = delete;
    EX_INLINE ~one_of() { destroy(index_); }

    /// Destroys the current object, then builds a new one in place from what `make()` returns.
    template <class Make>
    EX_INLINE auto& emplace_from(Make&& make) {
        using type = decltype(make());
        static_assert(among<type, Ts...>, "a sender made a completion that is not among its signatures");
        reset();
        type* object = ::new (static_cast<void*>(storage_)) type(make());
        index_ = index_of<type>;
        return *object;
    }

    /// Calls `visitor` with the current object, if there is one. The visitor may destroy `*this`.
    template <class Visitor>
    EX_INLINE void visit(Visitor&& visitor) noexcept {
        [[maybe_unused]] const unsigned index = index_;
        (void)((index == index_of<Ts> && (visitor(get<Ts>()), true)) || ...);
    }

    EX_INLINE void reset() noexcept {
        const unsigned index = index_;
        index_ = none;
        destroy(index);
    }

    template <class T>
    EX_INLINE T& get() noexcept {
        return *__builtin_launder(static_cast<T*>(static_cast<void*>(storage_)));
    }

    template <class T>
    [[nodiscard]] EX_INLINE bool holds() const noexcept {
        return index_ == index_of<T>;
    }

    [[nodiscard]] bool empty() const noexcept { return index_ == none; }

private:
    EX_INLINE void destroy([[maybe_unused]] unsigned index) noexcept {
        (void)((index == index_of<Ts> && (get<Ts>().~Ts(), true)) || ...);
    }

    template <class T>
    static constexpr auto index_of = static_cast<unsigned short>(detail::position_of<T, Ts...>());
    static constexpr unsigned short none = sizeof...(Ts);

    unsigned short index_ = none;  // first, so that a small object shares its cache line
    alignas(char) alignas(Ts...) std::byte storage_[detail::largest_size<Ts...>()];
};

}  // namespace ex::detail
