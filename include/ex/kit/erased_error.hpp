// An error of any type, for a part that cannot know the types: a nursery, a callback or a stream.
//
// It is sent as an exception. Without exceptions none can be made or looked into, so there an error code is
// sent as itself. The members are the same either way, since one program may have files of both kinds.
#pragma once

#include <exception>
#include <system_error>
#include <type_traits>
#include <utility>

#include <ex/core/completions.hpp>
#include <ex/core/receiver.hpp>
#include <ex/detail/exceptions.hpp>
#include <ex/kit/signatures.hpp>

namespace ex::detail {

/// These signatures, and those with which an erased_error is sent.
template <class... Others>
using with_erased_errors =
    std::conditional_t<has_exceptions,
                       completion_signatures<Others..., set_error_t(std::exception_ptr), set_stopped_t()>,
                       completion_signatures<Others..., set_error_t(std::exception_ptr),
                                             set_error_t(std::error_code), set_stopped_t()>>;

class erased_error {
public:
    template <class Error>
    static erased_error from(Error&& error) noexcept {
        erased_error made;
        if constexpr (!has_exceptions && std::is_convertible_v<Error, std::error_code>) {
            const std::error_code code = std::forward<Error>(error);
            made.category_ = &code.category();
            made.number_ = code.value();
        } else {
            made.exception_ = detail::exception_to_send(std::forward<Error>(error));
        }
        return made;
    }

    template <class Receiver>
    void send_to(Receiver& receiver) && noexcept {
        if constexpr (!has_exceptions) {
            if (category_ != nullptr)
                return ex::set_error(std::move(receiver), std::error_code(number_, *category_));
        }
        ex::set_error(std::move(receiver), std::move(exception_));
    }

private:
    std::exception_ptr exception_;
    const std::error_category* category_ = nullptr;
    int number_ = 0;
};

/// Takes a stored completion whose error may be an erased_error, and passes it on.
template <class Receiver>
struct unerasing_receiver {
    using receiver_concept = receiver_tag;
    Receiver* receiver;

    template <class... Values>
    void set_value(Values&&... values) && noexcept {
        ex::set_value(std::move(*receiver), std::forward<Values>(values)...);
    }
    void set_error(erased_error&& error) && noexcept { std::move(error).send_to(*receiver); }
    void set_error(std::exception_ptr&& error) && noexcept {
        ex::set_error(std::move(*receiver), std::move(error));
    }
    void set_stopped() && noexcept { ex::set_stopped(std::move(*receiver)); }
};

}  // namespace ex::detail
