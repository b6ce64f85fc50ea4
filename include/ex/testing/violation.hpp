// How a broken rule of the sender contract is reported.
#pragma once

#include <stdexcept>
#include <string>
#include <utility>

#include <ex/detail/config.hpp>
#include <ex/detail/exceptions.hpp>
#include <ex/kit/user_code.hpp>

namespace ex {

/// What test_context::run throws when a `checked` sender has broken a rule, which what() names.
class contract_violation : public std::logic_error {
public:
    using std::logic_error::logic_error;
};

namespace detail {

/// A completion cannot throw. So while one of these lives, it keeps this thread's first violation for
/// throwing later. With none, a violation ends the program.
class EX_PROCESS_WIDE violation_trap {
public:
    violation_trap() noexcept : outer_(std::exchange(current, this)) {}
    violation_trap(violation_trap&&) = delete;
    ~violation_trap() { current = outer_; }

    static void report(std::string message) noexcept {
        if (current == nullptr) kit::terminate_because(message.c_str());
        if (!current->sprung()) current->message_ = std::move(message);
    }

    [[nodiscard]] bool sprung() const noexcept { return !message_.empty(); }

    void throw_if_sprung() const {
        if (sprung()) detail::throw_exception(contract_violation(message_));
    }

private:
    static inline thread_local constinit violation_trap* current = nullptr;

    violation_trap* outer_;
    std::string message_;
};

}  // namespace detail
}  // namespace ex
