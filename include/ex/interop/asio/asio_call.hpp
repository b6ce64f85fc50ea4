// The operation behind use_sender: one asynchronous Asio call, and its cancellation.
//
// Asio's objects are not thread-safe, and neither is a cancellation signal. So both the call and the
// cancellation are made on the call's executor, whichever thread starts or stops the operation.
#pragma once

#include <exception>
#include <system_error>
#include <type_traits>
#include <utility>

#include <ex/interop/asio/asio_catch.hpp>
#include <ex/interop/asio/asio_context.hpp>
#include <ex/interop/asio/flavour.hpp>
#include <ex/kit/cancellable_call.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/stored_completion.hpp>
#include <ex/kit/user_code.hpp>
#include <ex/stop/stop_relay.hpp>

namespace ex::detail::inline EX_ASIO_FLAVOUR {

inline bool is_cancellation([[maybe_unused]] const std::exception_ptr& error) noexcept {
#if EX_HAS_EXCEPTIONS
    try {
        if (error) std::rethrow_exception(error);
    } catch (const asio_system_error& thrown) {
        return detail::is_cancellation(std::error_code(thrown.code()));
    } catch (const asio::multiple_exceptions& thrown) {
        return detail::is_cancellation(thrown.first_exception());
    } catch (...) {
        return false;
    }
#endif
    return false;
}

template <class Error>
concept asio_error = among<std::decay_t<Error>, asio_error_code, std::error_code, std::exception_ptr>;

/// Boost's code is sent as the standard one, which the rest of the library knows how to throw.
template <class Error>
using sent_error_t =
    std::conditional_t<decays_to<Error, asio_error_code>, std::error_code, std::decay_t<Error>>;

/// What a handler's signature becomes. A leading error code or exception is taken off.
template <class Signature>
struct asio_completions;
template <class... Args>
struct asio_completions<void(Args...)> {
    using type = completion_signatures<set_value_t(std::decay_t<Args>...)>;
};
template <asio_error Error, class... Args>
struct asio_completions<void(Error, Args...)> {
    using type = completion_signatures<set_value_t(std::decay_t<Args>...), set_error_t(sent_error_t<Error>)>;
};

template <class... Signatures>
using asio_signatures_t =
    kit::merge_t<typename asio_completions<Signatures>::type...,
                 completion_signatures<set_error_t(std::exception_ptr), set_stopped_t()>>;

template <class Handler, class Signature>
struct asio_overload;
template <class Handler, class... Args>
struct asio_overload<Handler, void(Args...)> {
    void operator()(std::decay_t<Args>... args) noexcept {
        const trampoline::wake_boundary boundary;
        auto* operation = std::exchange(static_cast<Handler*>(this)->operation, nullptr);
        asio_catcher::run_apart([&] { operation->handle(std::move(args)...); });
    }
};

/// The completion handler of the call.
template <class Operation, class Executor, class... Signatures>
struct asio_handler : asio_overload<asio_handler<Operation, Executor, Signatures...>, Signatures>... {
    using asio_overload<asio_handler, Signatures>::operator()...;
    using cancellation_slot_type = asio::cancellation_slot;
    using executor_type = catching_executor<Executor>;

    asio_handler(Operation* owner, const Executor& to_run_on, asio::cancellation_slot listening) noexcept
        : operation(owner), executor{to_run_on}, slot(listening) {}
    // The executor is copied, because Asio may ask for it after it has moved the handler.
    asio_handler(asio_handler&& other) noexcept
        : operation(std::exchange(other.operation, nullptr)),
          executor(other.executor),  // NOLINT(performance-move-constructor-init)
          slot(other.slot) {
        if (operation != nullptr) asio_catcher::handler_moved(*operation);
    }
    ~asio_handler() {
        if (operation != nullptr) asio_catcher::handler_destroyed(*operation);
    }

    [[nodiscard]] executor_type get_executor() const noexcept { return executor; }
    [[nodiscard]] asio::cancellation_slot get_cancellation_slot() const noexcept { return slot; }

    Operation* operation;
    executor_type executor;
    asio::cancellation_slot slot;
};

/// `Call` has `get_executor()`, and makes the call when it is given a handler.
template <class Call, class Receiver, class... Signatures>
class asio_operation final : public asio_pending_call {
    using executor_type = std::decay_t<decltype(std::declval<Call&>().get_executor())>;
    using handler = asio_handler<asio_operation, executor_type, Signatures...>;

public:
    using operation_state_concept = operation_state_tag;

    template <class Source>
    asio_operation(Source&& call, Receiver& receiver)
        : call_(std::forward<Source>(call)),
          executor_(call_.get_executor()),
          receiver_(std::move(receiver)) {}
    asio_operation(asio_operation&&) = delete;

    void start() & noexcept {
        detail::asio_dispatch(executor_, asio_job<asio_operation, &asio_operation::begin>(this));
    }

    void abandon(std::exception_ptr cause) noexcept override {
        cause ? finish(ex::set_error, std::move(cause)) : finish(ex::set_stopped);
    }

    bool begin_step() noexcept override {
        if (!detail::receiver_token(receiver_).stop_possible()) return false;
        shares_.retain();
        return true;
    }

    /// A signal reaches only the step that is waiting. One that came between two steps is emitted again, but
    /// once a step has been aborted the call knows, and any further steps are its own cleaning up.
    void end_step(bool was_aborted) noexcept override {
        if (is_signal_unheard_ && result_.empty()) {
            is_signal_unheard_ = !was_aborted;
            if (is_signal_unheard_) detail::cancel_for_good(signal_);
        }
        if (shares_.release()) complete();
    }

    template <class... Values>
    void handle(Values&&... values) noexcept {
        finish(ex::set_value, std::forward<Values>(values)...);
    }

    template <asio_error Error, class... Values>
    void handle(Error&& error, Values&&... values) noexcept {
        if (!error) return finish(ex::set_value, std::forward<Values>(values)...);
        if constexpr (Call::is_connect) {
            // After a connect has failed, Linux answers the socket's next one like this, and only then starts
            // afresh.
            if (error == asio::error::connection_aborted && !std::exchange(is_second_call_, true))
                return call_again();
        }
        sent_error_t<Error> sent = std::forward<Error>(error);
        if (detail::receiver_token(receiver_).stop_requested() && detail::is_cancellation(sent)) {
            finish(ex::set_stopped);
        } else {
            finish(ex::set_error, std::move(sent));
        }
    }

    template <class Channel, class... Args>
    void finish(Channel channel, Args&&... args) noexcept {
        result_.store(channel, std::forward<Args>(args)...);
        if (shares_.release()) complete();
    }

private:
    friend kit::cancellable_call<asio_operation, receiver_token_t<Receiver>>;

    void begin(bool on_executor) noexcept {
        const auto token = detail::receiver_token(receiver_);
        if (!on_executor || detail::is_known_to_stop(token)) return ex::set_stopped(std::move(receiver_));
        asio_catcher::run_apart([this] { thrown_ = make_call(); });
        // Only now: a signal that is emitted before the call is made is lost.
        if (shares_.listen(this, token)) complete();
    }

    std::exception_ptr make_call() noexcept {
        // With no slot, Asio spares itself the work of making the call cancellable.
        const bool can_stop = detail::receiver_token(receiver_).stop_possible();
        const asio::cancellation_slot slot = can_stop ? signal_.slot() : asio::cancellation_slot();
        return kit::catch_exception([&] { call_.make(handler(this, executor_, slot)); });
    }

    void call_again() noexcept {
        shares_.retain();
        if (std::exception_ptr error = make_call()) result_.store(ex::set_error, std::move(error));
        if (shares_.release()) complete();
    }

    // On the executor this takes effect at once, as in Asio, so the I/O object may be destroyed next.
    void cancel() noexcept {
        detail::asio_dispatch(executor_, asio_job<asio_operation, &asio_operation::cancel_call>(this));
    }

    void cancel_call(bool on_executor) noexcept {
        if (on_executor && shares_.is_pending()) {
            is_signal_unheard_ = true;
            detail::cancel_for_good(signal_);
        }
        if (shares_.release()) complete();
    }

    void complete() noexcept {
        if (thrown_) {
            ex::set_error(std::move(receiver_), std::move(thrown_));
        } else {
            result_.send_to(receiver_);
        }
    }

    Call call_;
    executor_type executor_;
    Receiver receiver_;
    asio::cancellation_signal signal_;
    bool is_signal_unheard_ = false;
    bool is_second_call_ = false;
    std::exception_ptr thrown_;
    kit::stored_completion<asio_signatures_t<Signatures...>> result_;
    kit::cancellable_call<asio_operation, receiver_token_t<Receiver>> shares_;
};

}  // namespace ex::detail::inline EX_ASIO_FLAVOUR
