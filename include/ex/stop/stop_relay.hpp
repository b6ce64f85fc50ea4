// Passing stop requests from an operation's receiver on to its children.
#pragma once

#include <type_traits>
#include <utility>

#include <ex/detail/config.hpp>
#include <ex/stop/inplace_stop_token.hpp>
#include <ex/stop/stop_listener.hpp>
#include <ex/stop/stop_token.hpp>
#include <ex/stop/token_deadline.hpp>

namespace ex::detail {

/// The stop callback that passes a request on to a source.
struct forward_request {
    inplace_stop_source* source;
    relayed_request operator()() const noexcept { return relayed_request(source); }
};

/// An operation's own stop source, which also hears the requests of an outer token and has its deadline.
///
/// A relayed request can finish the last child, and the receiver may then free the operation while
/// request_stop() is still on the stack. detach() makes that safe, so call it before completing.
template <class OuterToken>
class stop_relay {
public:
    EX_INLINE ~stop_relay() = default;

    /// Whoever gives a `deadline` of their own must also request stop when it has come.
    template <class Token = OuterToken>
    EX_INLINE void attach(const Token& outer, time_point deadline = never) noexcept {
        source_.deadline_ = detail::earlier(deadline, detail::deadline_of<OuterToken>(outer));
        if (outer.stop_possible()) listener_.emplace(outer, forward_request{&source_});
    }

    EX_INLINE void detach() noexcept {
        listener_.reset();
        source_.end_requests();
    }

    EX_INLINE void request_stop() noexcept { source_.request_stop(); }

    /// The same for a caller that does not keep the operation alive any longer than it must. `let_go()` is
    /// called before the callbacks are, as soon as detach() would wait for them.
    template <class LetGo>
    void request_stop(LetGo let_go) noexcept {
        inplace_stop_source::request current;
        const bool is_first = source_.begin(current);
        let_go();
        if (is_first) inplace_stop_source::run_callbacks(current);
    }

    [[nodiscard]] bool stop_requested() const noexcept { return source_.stop_requested(); }
    [[nodiscard]] EX_INLINE inplace_stop_token token() const noexcept { return source_.get_token(); }
    [[nodiscard]] bool has_callbacks() const noexcept { return source_.has_callbacks(); }

private:
    inplace_stop_source source_;
    stop_listener<OuterToken, forward_request> listener_;
};

template <class Source>
using token_of_source_t = decltype(std::declval<const Source&>().get_token());

/// Presents an outer token as the token of a `Source`, for code whose token type is fixed. As with
/// stop_relay: attach() in start(), and detach() before completing.
template <class OuterToken, class Source = inplace_stop_source>
class stop_token_adapter {
public:
    void attach(const OuterToken& outer) noexcept {
        if (outer.stop_possible()) listener_.emplace(outer, forward_request{&source_});
    }
    void detach() noexcept { listener_.reset(); }
    token_of_source_t<Source> token([[maybe_unused]] const OuterToken& outer) const noexcept {
        if constexpr (std::is_default_constructible_v<token_of_source_t<Source>>) {
            if (!outer.stop_possible()) return {};
        }
        return source_.get_token();
    }

private:
    struct forward_request {
        Source* source;
        void operator()() const noexcept {
            // The request may destroy the operation, so a source with shared state is asked through a copy.
            std::conditional_t<std::is_copy_constructible_v<Source>, Source, Source&> kept = *source;
            kept.request_stop();
        }
    };

    Source source_;
    stop_listener<OuterToken, forward_request> listener_;
};

template <class OuterToken, class Source>
concept needs_no_relay =
    std::is_same_v<OuterToken, token_of_source_t<Source>> ||
    (unstoppable_token<OuterToken> && std::is_default_constructible_v<token_of_source_t<Source>>);

/// The outer token has the right type already, or never stops: nothing to store.
template <class OuterToken, class Source>
    requires needs_no_relay<OuterToken, Source>
class stop_token_adapter<OuterToken, Source> {
public:
    void attach(const OuterToken& /*outer*/) noexcept {}
    void detach() noexcept {}
    token_of_source_t<Source> token([[maybe_unused]] const OuterToken& outer) const noexcept {
        if constexpr (std::is_same_v<OuterToken, token_of_source_t<Source>>) {
            return outer;
        } else {
            return {};
        }
    }
};

template <class OuterToken>
    requires(!needs_no_relay<OuterToken, inplace_stop_source>)
class stop_token_adapter<OuterToken, inplace_stop_source> : stop_relay<OuterToken> {
public:
    using stop_relay<OuterToken>::attach;
    using stop_relay<OuterToken>::detach;
    inplace_stop_token token(const OuterToken& outer) const noexcept {
        return outer.stop_possible() ? stop_relay<OuterToken>::token() : inplace_stop_token();
    }
};

}  // namespace ex::detail
