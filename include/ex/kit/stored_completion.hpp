// Keeping a completion to deliver it later, perhaps on another thread.
#pragma once

#include <cstddef>
#include <exception>
#include <type_traits>
#include <utility>

#include <ex/core/completions.hpp>
#include <ex/core/errors/mistake.hpp>
#include <ex/detail/config.hpp>
#include <ex/detail/exceptions.hpp>
#include <ex/kit/end_of_use.hpp>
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

/// A completion, kept with the very types of its signature.
template <class Signature>
struct completion_record;

template <class Channel, class... Args>
struct completion_record<Channel(Args...)> {
    static constexpr std::index_sequence_for<Args...> indices{};

    static constexpr bool minds_end_of_use = mind_end_of_use<Args...>;

    pack<Args...> args;

    template <class... Results>
    void end_use(const Results&... results) noexcept {
        args.apply([&](Args&... kept) { (detail::end_use(std::move(kept), results...), ...); });
    }

    template <class Receiver, std::size_t... Is>
    EX_INLINE void send_to(Receiver& receiver, std::index_sequence<Is...> /*indices*/) noexcept {
        Channel{}(static_cast<Receiver&&>(receiver),
                  static_cast<Args&&>(args.pack_element<Is, Args>::value)...);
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
    template <class Signature>
    using record = detail::completion_record<Signature>;

public:
    EX_INLINE ~stored_completion() = default;

    /// Keeps copies of the arguments, and returns the pack of them.
    template <class Channel, class... Args>
    EX_INLINE auto& emplace(Channel /*channel*/, Args&&... args) {
        const auto copy = [&] {
            return record<Channel(std::decay_t<Args>...)>{
                {{std::decay_t<Args>(static_cast<Args&&>(args))}...}};
        };
        return record_.emplace_from(copy).args;
    }

    /// Keeps copies of the arguments, or else the exception that copying them threw.
    template <class Channel, class... Args>
    EX_INLINE void store(Channel channel, Args&&... args) noexcept {
        if constexpr (nothrow_storable<Args...> ||
                      !detail::among<set_error_t(std::exception_ptr), Signatures...>) {
            emplace(channel, static_cast<Args&&>(args)...);
        } else if (std::exception_ptr error =
                       detail::catch_exception([&] { emplace(channel, static_cast<Args&&>(args)...); })) {
            emplace(set_error, std::move(error));
        }
    }

    /// Completes `receiver`, which may destroy this object.
    template <class Receiver>
    EX_INLINE void send_to([[maybe_unused]] Receiver& receiver) noexcept {
        (void)((record_.template holds<record<Signatures>>() &&
                (record_.template get<record<Signatures>>().send_to(receiver, record<Signatures>::indices),
                 true)) ||
               ...);
    }

    [[nodiscard]] bool empty() const noexcept { return record_.empty(); }

    /// For copies that stay here, but are of no more use. One that other work may be waiting for, such as the
    /// guard of a lock, is let go now, unless one of the `results` refers to it.
    template <class... Results>
    EX_INLINE void end_use([[maybe_unused]] const Results&... results) noexcept {
        if constexpr ((record<Signatures>::minds_end_of_use || ...))
            record_.visit([&](auto& kept) { kept.end_use(results...); });
    }

    void reset() noexcept { record_.reset(); }

private:
    detail::one_of<detail::completion_record<Signatures>...> record_;
};

}  // namespace kit
}  // namespace ex
