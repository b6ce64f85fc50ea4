// What a task leaves in its frame for the debugger. Only the scripts in gdb/ read it.
//
// Compilers do not describe a frame well enough to tell which co_await it is in, or where the awaiter is.
#pragma once

#include <cstdint>

#include <ex/detail/config.hpp>

namespace ex::detail {

template <class Awaiter>
EX_NAMES_A_TYPE void name_awaiter([[maybe_unused]] Awaiter* self) noexcept {}

// NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): the rest is read only if there is an awaiter
class await_note {
public:
    EX_INLINE await_note() noexcept {}  // NOLINT(modernize-use-equals-default): that would zero it all

    EX_INLINE void set_line(unsigned line) noexcept { marked_line_ = (mark << 32U) | line; }

    template <class Awaiter>
    EX_INLINE void begin(Awaiter* awaiter) noexcept {
        awaiter_ = awaiter;
        namer_ = reinterpret_cast<void (*)()>(&name_awaiter<Awaiter>);  // NOLINT: it is never called
    }

    EX_INLINE void end() noexcept { awaiter_ = nullptr; }

private:
    /// Nothing points to a spawned task, so the debugger searches the memory for these bits.
    static constexpr std::uint64_t mark = 0xE5A3'17D9;

    void* awaiter_ = nullptr;
    void (*namer_)();
    std::uint64_t marked_line_;
};

}  // namespace ex::detail
