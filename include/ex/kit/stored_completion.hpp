// Keeping a completion to deliver it later, perhaps on another thread.
#pragma once

#include <exception>
#include <type_traits>
#include <utility>

#include <ex/core/completions.hpp>
#include <ex/core/errors/mistake.hpp>
#include <ex/detail/config.hpp>
#include <ex/detail/exceptions.hpp>
#include <ex/kit/release_permits.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>

namespace ex {
namespace why {
struct it_must_keep_a_copy_of_this_result_which_cannot_be_copied;
}  // namespace why

namespace detail {

template <class Algorithm>
struct storing_rule {
    template <class Channel, class... Args>
    static auto rewrite(Channel (*)(Args...)) {
        if constexpr (storable<Args...>) {
            return merge_t<completion_signatures<Channel(std::decay_t<Args>...)>,
                           exception_unless<nothrow_storable<Args...>>>{};
        } else {
            return mistake<Algorithm, why::it_must_keep_a_copy_of_this_result_which_cannot_be_copied,
                           Channel(Args...)>{};
        }
    }
};

template <class Signature>
struct completion_record;
template <class Channel, class... Args>
struct completion_record<Channel(Args...)> {
    pack<Args...> args;

    template <class Receiver>
    EX_INLINE void send_to(Receiver& receiver) noexcept {
        args.apply([&receiver](Args&... kept) { Channel{}(std::move(receiver), std::move(kept)...); });
    }
};

}  // namespace detail

namespace kit {

/// What `Set` becomes when `Algorithm` stores it: decayed copies, and an exception if copying can throw.
template <class Algorithm, class Set>
using stored_signatures_t = rewrite_t<Set, detail::storing_rule<Algorithm>>;

/// Holds one completion out of `Set`, which comes from stored_signatures_t.
template <class Set>
class stored_completion;

template <class... Signatures>
class stored_completion<completion_signatures<Signatures...>> {
public:
    EX_INLINE ~stored_completion() = default;

    /// Keeps copies of the arguments, or else the exception that copying them threw.
    template <class Channel, class... Args>
    EX_INLINE void store(Channel /*channel*/, Args&&... args) noexcept {
        const auto copy = [&] {
            return detail::completion_record<Channel(std::decay_t<Args>...)>{
                {{std::decay_t<Args>(std::forward<Args>(args))}...}};
        };
        if constexpr (nothrow_storable<Args...> ||
                      !detail::among<set_error_t(std::exception_ptr), Signatures...>) {
            record_.emplace_from(copy);
        } else if (std::exception_ptr error = detail::catch_exception([&] { record_.emplace_from(copy); })) {
            store(set_error, std::move(error));
        }
    }

    /// Completes `receiver`, which may destroy this object.
    template <class Receiver>
    EX_INLINE void send_to(Receiver& receiver) noexcept {
        record_.visit([&receiver](auto& record) { record.send_to(receiver); });
    }

    [[nodiscard]] bool empty() const noexcept { return record_.empty(); }

    /// For a completion that will not be sent after all.
    void release_permits() noexcept {
        record_.visit([](auto& record) { std::move(record.args).apply(kit::release_permits); });
    }

    void reset() noexcept { record_.reset(); }

private:
    detail::one_of<detail::completion_record<Signatures>...> record_;
};

}  // namespace kit
}  // namespace ex
