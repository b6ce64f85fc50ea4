// A scheduler is only a pointer, so it is easy to keep one after its context has gone.
#pragma once

#include <atomic>
#include <cstdint>

#include <ex/detail/config.hpp>
#include <ex/detail/exceptions.hpp>

namespace ex::detail {

/// Turns most uses of a destroyed object into a message. Such a use is undefined all the same: it is missed
/// if the memory has become another object of the same kind.
class life_mark {
public:
    life_mark() noexcept = default;
    life_mark(life_mark&&) = delete;
    EX_INLINE ~life_mark() { bits_.store(0, std::memory_order_relaxed); }

    EX_INLINE void check(const char* complaint) const noexcept {
        if (bits_.load(std::memory_order_relaxed) != alive) [[unlikely]]
            detail::terminate_because(complaint);
    }

private:
    static constexpr std::uint32_t alive = 0x6B1D'4F27;  // unlike what freed memory tends to hold

    std::atomic<std::uint32_t> bits_{alive};  // compilers leave out a plain store in a destructor
};

}  // namespace ex::detail
