// use_sender is the completion token that turns an asynchronous Asio call into a sender.
//
//     asio::async_write(socket, asio::buffer(reply), ex::use_sender) | ex::timeout(5s)
//
// The call is made when the sender is started. An error code is sent as an error, and the other arguments
// of the handler as values. A stop request is Asio's terminal cancellation, and the abort that follows is a
// stop. Asio's as_tuple and bind_executor work on the token. As always in Asio, a context that several
// threads run needs a strand for each I/O object.
#pragma once

#include <type_traits>
#include <utility>

#include <ex/core/signatures.hpp>
#include <ex/interop/asio/asio_call.hpp>
#include <ex/interop/asio/flavour.hpp>
#include <ex/kit/sender_base.hpp>
#include <ex/kit/storage.hpp>

namespace ex {
namespace why {
struct this_call_does_not_say_where_it_runs_so_pass_use_sender_on_its_executor;
}  // namespace why

namespace detail::inline EX_ASIO_FLAVOUR {

/// `Executor` is no_data if the call is to run on its own.
template <class Executor>
struct asio_token {
    Executor executor;
};

template <class T>
concept has_executor = requires(T& object) { object.get_executor(); };

/// Asio's own calls say where they run. Beast's do not, but their first argument points to the stream, or to
/// the inside of a WebSocket. If neither tells, the result is no_data.
template <class Initiation, class... Args>
auto executor_of_call([[maybe_unused]] const Initiation& initiation, const Args&... /*args*/) noexcept {
    if constexpr (has_executor<const Initiation>) {
        return initiation.get_executor();
    } else {
        return kit::no_data{};
    }
}

template <class Initiation, class Pointer, class... Rest>
    requires(!has_executor<const Initiation>) && (requires(const Pointer& first) { first->get_executor(); } ||
                                                  requires(const Pointer& first) { first->stream().get_executor(); })
auto executor_of_call(const Initiation& /*initiation*/, const Pointer& first, const Rest&... /*rest*/) noexcept {
    if constexpr (has_executor<decltype(*first)>) {
        return first->get_executor();
    } else {
        return first->stream().get_executor();
    }
}

template <class Initiation, class... Args>
using executor_of_call_t =
    decltype(detail::executor_of_call(std::declval<Initiation>(), std::declval<Args>()...));

/// An Asio call that has all its arguments but the handler.
template <class Executor, class Initiation, class... Args>
struct asio_call {
    static constexpr bool has_own_executor = std::is_same_v<Executor, kit::no_data>;
    static constexpr bool knows_where_it_runs =
        !has_own_executor || !std::is_same_v<executor_of_call_t<Initiation, Args...>, kit::no_data>;

    /// A socket's async_connect is the one call whose arguments are an endpoint and an error code.
    static constexpr bool is_connect = requires(kit::pack<Args...>& given) {
        requires sizeof...(Args) == 2;
        given.template get<0>().protocol();
        requires std::is_same_v<decltype(given.template get<1>()), asio_error_code&>;
    };

    EX_NO_UNIQUE_ADDRESS Executor executor;
    Initiation initiation;
    kit::pack<Args...> args;

    auto get_executor() noexcept {
        if constexpr (has_own_executor) {
            return args.apply(
                [this](Args&... each) { return detail::executor_of_call(initiation, each...); });
        } else {
            return executor;
        }
    }

    template <class Handler>
    void make(Handler handler) {
        args.apply([&](Args&... each) { std::move(initiation)(std::move(handler), std::move(each)...); });
    }
};

template <class Tag, class Call, class... Signatures>
struct [[nodiscard]] asio_sender
    : kit::sender_base<asio_sender<Tag, Call, Signatures...>, asio_signatures_t<Signatures...>, Tag, Call> {
    using asio_sender::sender_base::connect;

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        return std::conditional_t<
            Call::knows_where_it_runs, asio_signatures_t<Signatures...>,
            mistake<Tag, why::this_call_does_not_say_where_it_runs_so_pass_use_sender_on_its_executor>>{};
    }

    template <class Self, class Receiver>
    static asio_operation<Call, Receiver, Signatures...> connect(Self&& self, Receiver receiver) noexcept(
        kit::nothrow_storable<kit::like_t<Self, Call>>) {
        return {kit::forward_like<Self>(self.data), receiver};
    }
};

/// The body of Asio's async_result for both forms of the token.
template <class Tag, class... Signatures>
struct asio_result {
    // The type is spelled out because Asio also asks for it with the arguments of overloads that lose.
    template <class Initiation, class Executor, class... Args>
    static asio_sender<Tag, asio_call<Executor, std::decay_t<Initiation>, std::decay_t<Args>...>,
                       Signatures...>
    initiate(Initiation&& initiation, const asio_token<Executor>& token, Args&&... args) {
        return {{{token.executor, std::forward<Initiation>(initiation),
                  kit::make_pack(std::forward<Args>(args)...)}}};
    }
};

struct asio_call_t {};

// Asio's token adaptors hide the executor of a call. So for these two the token is rewritten to name it.

/// `bind_executor(executor, token)` is `Token`, which is made from the executor's asio_token.
template <template <class> class Token, class Signature>
struct asio_bound_result {
    template <class Initiation, class Bound, class... Args,
              class Named = asio_token<typename Bound::executor_type>>
    static auto initiate(Initiation&& initiation, const Bound& bound, Args&&... args)
        -> decltype(asio::async_result<Token<Named>, Signature>::initiate(
            std::forward<Initiation>(initiation), std::declval<Token<Named>>(),
            std::forward<Args>(args)...)) {
        return asio::async_result<Token<Named>, Signature>::initiate(
            std::forward<Initiation>(initiation), Token<Named>(Named{bound.get_executor()}),
            std::forward<Args>(args)...);
    }
};

/// `as_tuple(use_sender)` is `as_tuple(use_sender.on(executor))`, with the call's own executor.
template <class... Signatures>
struct asio_tuple_result {
    template <class Initiation, class Given, class... Args,
              class Named = asio_token<executor_of_call_t<Initiation, Args...>>,
              class Token = as_tuple_t<Named>>
    static auto initiate(Initiation&& initiation, const Given& /*token*/, Args&&... args)
        -> decltype(asio::async_result<Token, Signatures...>::initiate(std::forward<Initiation>(initiation),
                                                                       std::declval<Token>(),
                                                                       std::forward<Args>(args)...)) {
        Token token(Named{detail::executor_of_call(initiation, args...)});
        return asio::async_result<Token, Signatures...>::initiate(
            std::forward<Initiation>(initiation), std::move(token), std::forward<Args>(args)...);
    }
};

}  // namespace detail::inline EX_ASIO_FLAVOUR

inline namespace EX_ASIO_FLAVOUR {

/// The Asio completion token that makes a sender. It completes on the executor of the I/O object, and as
/// stopped if that context is destroyed first. A call that Asio cannot cancel runs to its end. The memory
/// that Asio needs comes from Asio's own cache.
struct use_sender_t : detail::asio_token<kit::no_data> {
    /// The same token for a call that is to be made, cancelled and completed on `executor`, such as a strand.
    template <class Executor>
    [[nodiscard]] detail::asio_token<Executor> on(Executor chosen) const noexcept {
        return {std::move(chosen)};
    }
};
inline constexpr use_sender_t use_sender{};

}  // namespace EX_ASIO_FLAVOUR
}  // namespace ex

template <class... Signatures>
class ex::detail::asio::async_result<ex::use_sender_t, Signatures...>
    : public ex::detail::asio_result<ex::detail::asio_call_t, Signatures...> {};

template <class Executor, class... Signatures>
class ex::detail::asio::async_result<ex::detail::asio_token<Executor>, Signatures...>
    : public ex::detail::asio_result<ex::detail::asio_call_t, Signatures...> {};

template <class... Signatures>
class ex::detail::asio::async_result<ex::detail::as_tuple_t<ex::use_sender_t>, Signatures...>
    : public ex::detail::asio_tuple_result<Signatures...> {};

template <class Executor, class Signature>
class ex::detail::asio::async_result<ex::detail::asio::executor_binder<ex::use_sender_t, Executor>, Signature>
    : public ex::detail::asio_bound_result<std::type_identity_t, Signature> {};

template <class Executor, class Signature>
class ex::detail::asio::async_result<
    ex::detail::asio::executor_binder<ex::detail::as_tuple_t<ex::use_sender_t>, Executor>, Signature>
    : public ex::detail::asio_bound_result<ex::detail::as_tuple_t, Signature> {};
