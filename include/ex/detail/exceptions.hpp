// The library's only `try` and `throw`, so that it also builds without exceptions.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdio>
#include <exception>
#include <stdexcept>
#include <system_error>
#include <type_traits>
#include <utility>

#include <ex/detail/config.hpp>

namespace ex::detail {

inline constexpr bool has_exceptions = EX_HAS_EXCEPTIONS != 0;

/// Set by a test_context while it unwinds a deadlock, so that its report is not lost if that goes wrong.
struct EX_PROCESS_WIDE termination_prefix {
    static inline thread_local constinit const char* text = "";
};

/// Ends the program over a broken precondition, after saying which.
[[noreturn]] inline void terminate_because(const char* reason) noexcept {
    (void)std::fprintf(stderr, "%sex: %s\n", termination_prefix::text, reason);
    std::terminate();
}

/// Runs `work` and returns what it threw, or null. The handler has ended by then, so the caller can
/// complete a receiver without running the rest of the pipeline inside a catch block.
template <class Work>
[[nodiscard]] EX_INLINE std::exception_ptr catch_exception(Work&& work) noexcept {
#if EX_HAS_EXCEPTIONS
    std::exception_ptr error;
    try {
        work();
        return nullptr;
    } catch (...) {
        error = std::current_exception();
    }
    // Null would read as success. Ruling it out also spares users a false -Wmaybe-uninitialized.
    if (!error) detail::terminate_because("an exception that is not a C++ one reached a sender");
    return error;
#else
    work();
    return nullptr;
#endif
}

/// Any error as an exception. An error code becomes std::system_error; other errors are kept as they are.
template <class Error>
std::exception_ptr as_exception_ptr(Error&& error) noexcept {
    using plain = std::remove_cvref_t<Error>;
    if constexpr (std::is_same_v<plain, std::exception_ptr>) {
        if (error) return std::forward<Error>(error);
    }
#if EX_HAS_EXCEPTIONS
    static_assert(std::is_copy_constructible_v<std::decay_t<Error>> || !exception_ptr_copies,
                  "on this platform an error that becomes an exception must be copyable: handle it with "
                  "upon_error or let_error first, or send it in a std::shared_ptr");
    return detail::catch_exception([&] {
        if constexpr (std::is_same_v<plain, std::exception_ptr>) {
            throw std::bad_exception();  // null cannot be rethrown, but it still has to read as a failure
        } else if constexpr (std::is_same_v<plain, std::error_code>) {
            throw std::system_error(error);
        } else {
            throw std::forward<Error>(error);  // NOLINT: users choose the types of their errors
        }
    });
#else
    detail::terminate_because("an error must become an exception, but exceptions are disabled");
#endif
}

/// The same for an error that is only sent on, and not thrown. Without exceptions none can be made, so it is
/// null.
template <class Error>
std::exception_ptr exception_to_send([[maybe_unused]] Error&& error) noexcept {
    if constexpr (has_exceptions) {
        return detail::as_exception_ptr(std::forward<Error>(error));
    } else if constexpr (std::is_same_v<std::remove_cvref_t<Error>, std::exception_ptr>) {
        return std::forward<Error>(error);
    } else {
        return nullptr;
    }
}

/// Undoes as_exception_ptr: gives `use` the `Error` in the exception. False if that is of another type.
template <class Error, class Use>
bool use_error_in([[maybe_unused]] const std::exception_ptr& thrown, [[maybe_unused]] Use use) noexcept {
#if EX_HAS_EXCEPTIONS
    constexpr bool is_code = std::is_same_v<Error, std::error_code>;
    try {
        std::rethrow_exception(thrown);
    } catch (std::conditional_t<is_code, std::system_error, Error>& caught) {
        if constexpr (is_code) {
            use(std::error_code(caught.code()));
        } else {
            use(std::move(caught));
        }
        return true;
    } catch (...) {
        return false;
    }
#else
    return false;
#endif
}

/// An exception to send as an error. Without exceptions it is null, since libc++ would abort to make one.
template <class Exception>
std::exception_ptr new_exception() noexcept {
#if EX_HAS_EXCEPTIONS
    return std::make_exception_ptr(Exception());
#else
    return nullptr;
#endif
}

/// Throws a standard exception; without exceptions, terminates with its message.
template <class Exception>
[[noreturn]] void throw_exception(const Exception& exception) {
#if EX_HAS_EXCEPTIONS
    throw exception;  // NOLINT: a copy of a standard exception
#else
    detail::terminate_because(exception.what());
#endif
}

/// A count from the user, which may be of a signed type. Below `least` it is a std::invalid_argument.
template <std::integral Count>
std::size_t count_of_at_least(int least, Count count, const char* complaint) {
    if (std::cmp_less(count, least)) detail::throw_exception(std::invalid_argument(complaint));
    return static_cast<std::size_t>(count);
}

/// A std::system_error with a fixed text. The base would join two strings, which is slow to compile.
struct described_system_error : std::system_error {
    described_system_error(int number, const char* text)
        : system_error(number, std::generic_category()), description(text) {}

    [[nodiscard]] const char* what() const noexcept override { return description; }

    const char* description;
};

/// Calls `undo` at the end of the block, unless it was dismissed.
template <class Undo>
class [[nodiscard]] rollback {
public:
    EX_INLINE explicit rollback(Undo undo) noexcept : undo_(static_cast<Undo&&>(undo)) {}
    rollback(rollback&&) = delete;
    EX_INLINE ~rollback() {
        if (armed_) undo_();
    }

    EX_INLINE void dismiss() noexcept { armed_ = false; }

private:
    Undo undo_;
    bool armed_ = true;
};

}  // namespace ex::detail
