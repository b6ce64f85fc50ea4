// An awaited error is thrown, so that the task can catch it. If the task does not, and has declared that type
// of error, the exception is turned back into the error that it was.
#pragma once

#include <exception>
#include <type_traits>
#include <utility>

#include <ex/detail/config.hpp>
#include <ex/detail/exceptions.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/stored_completion.hpp>

namespace ex::detail {

/// The last error among a task's `Errors` that it has awaited.
template <class Errors>
class awaited_error {
    using outcome = kit::stored_completion<Errors>;

public:
    /// Gives the exception to throw.
    template <class Error>
    std::exception_ptr keep(Error&& error) noexcept {
        turn_back_ = [](const std::exception_ptr& escaped, outcome& result) noexcept {
            return detail::use_error_in<std::decay_t<Error>>(
                escaped, [&](std::decay_t<Error>&& found) { result.store(set_error, std::move(found)); });
        };
        return thrown_ = detail::as_exception_ptr(std::forward<Error>(error));
    }

    /// False if the exception is another. Where exceptions are copied, only their types can be compared.
    [[nodiscard]] bool pass_up(const std::exception_ptr& escaped, outcome& result) const noexcept {
        return thrown_ && (exception_ptr_copies || escaped == thrown_) && turn_back_(escaped, result);
    }

private:
    std::exception_ptr thrown_;
    bool (*turn_back_)(const std::exception_ptr&, outcome&) noexcept = nullptr;
};

/// Most tasks declare only exceptions.
template <>
class awaited_error<kit::exception_unless<false>> {};

}  // namespace ex::detail
