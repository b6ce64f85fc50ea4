// async_run makes an Asio operation of a sender, so that Asio code can call code that uses ex.
//
//     int total = co_await ex::async_run(count_words(text), asio::use_awaitable);
//
// It is to a sender what asio::co_spawn is to an awaitable. The work runs on the handler's executor, Asio's
// terminal cancellation is its stop request, and the handler gets an exception_ptr and then the value.
#pragma once

#include <exception>
#include <memory>
#include <system_error>
#include <type_traits>
#include <utility>

#include <ex/core/connect.hpp>
#include <ex/detail/allocated.hpp>
#include <ex/detail/exceptions.hpp>
#include <ex/interop/asio/asio_context.hpp>
#include <ex/interop/asio/asio_scheduler.hpp>
#include <ex/interop/asio/flavour.hpp>
#include <ex/kit/child_receiver.hpp>
#include <ex/kit/consumer.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/stored_completion.hpp>
#include <ex/kit/user_code.hpp>

namespace ex {

inline namespace EX_ASIO_FLAVOUR {
struct async_run_t;
}  // namespace EX_ASIO_FLAVOUR

namespace why {
struct expected_a_sender_and_then_a_completion_token_of_asio;
struct a_handler_takes_one_kind_of_value_so_make_them_agree_or_use_into_variant;
struct after_an_error_asio_needs_a_default_value_so_send_this_in_a_std_optional;
}  // namespace why

namespace detail::inline EX_ASIO_FLAVOUR {

/// The handler's first argument. Without exceptions it is an error code, which is all that can be looked
/// into.
using run_failure = std::conditional_t<has_exceptions, std::exception_ptr, asio_error_code>;

template <class Failure = run_failure, class Error>
Failure as_run_failure([[maybe_unused]] Error&& error) noexcept {
    if constexpr (std::is_same_v<Failure, std::exception_ptr>) {
        return kit::as_exception_ptr(std::forward<Error>(error));
    } else if constexpr (std::is_convertible_v<Error, Failure>) {
        return std::forward<Error>(error);
    } else {
        return std::make_error_code(std::errc::state_not_recoverable);
    }
}

#if !defined(ASIO_NO_TS_EXECUTORS) && !defined(BOOST_ASIO_NO_TS_EXECUTORS)
/// Holds one of Asio's older kind, such as io_context::strand, which cannot be assigned as a scheduler must.
template <class Executor>
using older_executor = asio::executor;
#else
template <class Executor>
using older_executor = Executor;
#endif

/// Where the work runs. The executor of use_future belongs to no context, and so has no timers.
template <class Executor>
auto executor_for_work([[maybe_unused]] const Executor& of_handler) noexcept {
    if constexpr (!asio::execution::is_executor<Executor>::value) {
        return older_executor<Executor>(of_handler);
    } else if constexpr (asio::can_query<Executor, asio::execution::context_t>::value) {
        return asio::any_io_executor(of_handler);
    } else {
        return asio::any_io_executor(asio::system_executor());
    }
}

template <class Executor>
struct run_env {
    const asio_scheduler<Executor>* scheduler;
    inplace_stop_token token;

    template <among<get_scheduler_t, get_start_scheduler_t> Query>
    asio_scheduler<Executor> query(Query /*ask*/) const noexcept {
        return *scheduler;
    }
    inplace_stop_token query(get_stop_token_t /*ask*/) const noexcept { return token; }
};

/// It owns itself, from its start until the handler is called. `Value` is none or one type.
template <class Sender, class Handler, class... Value>
class async_run_operation {
    using executor_type =
        decltype(detail::executor_for_work(asio::get_associated_executor(std::declval<Handler&>())));
    using child_receiver = kit::reporting_receiver<async_run_operation, run_env<executor_type>>;

public:
    async_run_operation(Sender&& sender, Handler&& handler)
        : handler_(std::move(handler)),
          scheduler_(detail::executor_for_work(asio::get_associated_executor(handler_))),
          hold_(scheduler_.hold()),
          slot_(asio::get_associated_cancellation_slot(handler_)),
          sender_(std::move(sender)) {
        if (slot_.is_connected()) slot_.assign(cancel{&stop_});
    }

    void start() noexcept {
        detail::asio_dispatch(scheduler_.get_executor(),
                              asio_job<async_run_operation, &async_run_operation::begin>(this));
    }

private:
    friend child_receiver;

    /// The other kinds of cancellation promise that nothing has happened, which a stop request cannot.
    struct cancel {
        inplace_stop_source* source;

        void operator()(asio::cancellation_type kind) const noexcept {
            if ((kind & asio::cancellation_type::terminal) != asio::cancellation_type::none)
                source->request_stop();
        }
    };

    void begin(bool on_executor) noexcept {
        if (!on_executor) return destroy();
        child_receiver own{this};
        const auto connect = [&] { return ex::connect(std::move(sender_), own); };
        if (kit::try_or_set_error<false>(own, [&] { child_.emplace_from(connect); })) ex::start(child_.get());
    }

    run_env<executor_type> env_for_child() const noexcept { return {&scheduler_, stop_.get_token()}; }

    /// The handler is always posted. Asio allows it neither inside the call that began the work, nor inside
    /// the one that cancels it.
    template <class Channel, class... Args>
    void child_completed(Channel /*channel*/, [[maybe_unused]] Args&&... args) noexcept {
        if constexpr (std::is_same_v<Channel, set_value_t>) {
            const auto keep = [&] { return kit::pack<Value...>{{Value(std::forward<Args>(args)...)}...}; };
            if (std::exception_ptr error = kit::catch_exception([&] { value_.emplace_from(keep); }))
                failure_ = detail::as_run_failure(std::move(error));
        } else if constexpr (std::is_same_v<Channel, set_error_t>) {
            failure_ = detail::as_run_failure(std::forward<Args>(args)...);
        } else {
            failure_ = aborted();
        }
        detail::asio_post(asio::get_associated_executor(handler_), delivery{owner(this)});
    }

    static run_failure aborted() noexcept {
        const asio_error_code code = asio::error::operation_aborted;
        if constexpr (has_exceptions) {
            return detail::as_run_failure(asio_system_error(code));
        } else {
            return detail::as_run_failure(code);
        }
    }

    void destroy() noexcept { detail::delete_with(asio::get_associated_allocator(handler_), this); }

    struct destroyer {
        void operator()(async_run_operation* self) const noexcept { self->destroy(); }
    };
    using owner = std::unique_ptr<async_run_operation, destroyer>;

    /// If the context is destroyed first, the handler is too, as with any operation of Asio's.
    struct delivery {
        owner self;

        /// The memory is given back first, as Asio requires. An exception from the handler leaves run().
        void operator()() {
            if (self->slot_.is_connected()) self->slot_.clear();
            const run_failure failure = std::move(self->failure_);
            kit::pack<Value...> values =
                self->value_ ? std::move(*self->value_) : kit::pack<Value...>{{Value()}...};
            const auto allocator = asio::get_associated_allocator(self->handler_);
            Handler handler = std::move(self->handler_);
            detail::delete_with(allocator, self.release());
            values.apply([&](Value&... each) { std::move(handler)(failure, std::move(each)...); });
        }
    };

    Handler handler_;
    asio_scheduler<executor_type> scheduler_;
    context_hold hold_;
    asio::associated_cancellation_slot_t<Handler> slot_;
    inplace_stop_source stop_;
    run_failure failure_;
    kit::slot<kit::pack<Value...>> value_;
    Sender sender_;
    kit::slot<connect_result_t<Sender, child_receiver>> child_;
};

/// Asio calls this with the handler that it has made from the token.
template <class... Value>
struct begin_run {
    template <class Handler, class Sender>
    void operator()(Handler handler, Sender sender) const {
        const auto allocator = asio::get_associated_allocator(handler);
        const trampoline::boundary boundary;
        detail::new_with<async_run_operation<Sender, Handler, Value...>>(allocator, std::move(sender),
                                                                         std::move(handler))
            ->start();
    }
};

template <class Sender>
using run_signatures_t =
    kit::stored_signatures_t<async_run_t,
                             kit::signatures_t<std::decay_t<Sender>, run_env<asio::any_io_executor>>>;

/// Stands for the operation's receiver, before the handler is known.
struct run_receiver {
    using receiver_concept = receiver_tag;

    void set_value(auto&&... /*values*/) && noexcept {}
    void set_error(auto&& /*error*/) && noexcept {}
    void set_stopped() && noexcept {}
    [[nodiscard]] static run_env<asio::any_io_executor> get_env() noexcept { return {}; }
};

}  // namespace detail::inline EX_ASIO_FLAVOUR

inline namespace EX_ASIO_FLAVOUR {

/// `async_run(sender, token)` is an Asio operation with the signature `void(std::exception_ptr)`, or
/// `void(std::exception_ptr, T)` for a sender of a value or a tuple of values. A stop is the exception of
/// Asio's operation_aborted. It allocates one block, with the handler's allocator.
struct async_run_t : kit::consumer<async_run_t, why::expected_a_sender_and_then_a_completion_token_of_asio> {
    template <sender Sender, class Token>
    static void accept(Sender&& sender, Token&& token);

    template <class Sender, class Token>
    static auto check() {
        using sent = detail::run_signatures_t<Sender>;
        if constexpr (kit::is_mistake<sent>) {
            return sent{};
        } else if constexpr (kit::count_of<set_value_t, sent> > 1) {
            return mistake<async_run_t,
                           why::a_handler_takes_one_kind_of_value_so_make_them_agree_or_use_into_variant,
                           kit::only_t<set_value_t, sent>>{};
        } else if constexpr (!std::is_void_v<detail::single_value_t<sent>> &&
                             !std::is_default_constructible_v<detail::single_value_t<sent>>) {
            return mistake<async_run_t,
                           why::after_an_error_asio_needs_a_default_value_so_send_this_in_a_std_optional,
                           detail::single_value_t<sent>>{};
        } else {
            return kit::connect_verdict_t<std::decay_t<Sender>, detail::run_receiver>{};
        }
    }

    template <class Sender, class Token>
    static auto run(Sender&& sender, Token&& token) {
        using value = detail::single_value_t<detail::run_signatures_t<Sender>>;
        if constexpr (std::is_void_v<value>) {
            return initiate<Token>(std::forward<Sender>(sender), token);
        } else {
            return initiate<Token, value>(std::forward<Sender>(sender), token);
        }
    }

private:
    template <class Token, class... Value, class Sender>
    static auto initiate(Sender&& sender, Token& token) {
        return detail::asio::async_initiate<Token, void(detail::run_failure, Value...)>(
            detail::begin_run<Value...>{}, token, std::forward<Sender>(sender));
    }
};
inline constexpr async_run_t async_run{};

}  // namespace EX_ASIO_FLAVOUR
}  // namespace ex
