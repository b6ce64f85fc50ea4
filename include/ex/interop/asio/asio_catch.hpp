// Watching the steps of a composed Asio call, so that neither an exception from one nor a stop request
// between two is lost.
//
// Asio lets such an exception leave run(), and destroys the call's handler on the way. But it runs each step
// through the executor of that handler. So the handler names an executor that catches, and a handler that is
// destroyed by an exception leaves its operation with the catcher to complete.
#pragma once

#include <exception>
#include <system_error>
#include <type_traits>
#include <utility>

#include <ex/detail/config.hpp>
#include <ex/detail/exceptions.hpp>
#include <ex/detail/trampoline.hpp>
#include <ex/interop/asio/flavour.hpp>
#include <ex/kit/user_code.hpp>

namespace ex::detail::inline EX_ASIO_FLAVOUR {

/// Whether this is how Asio says that a call was cancelled.
inline bool is_cancellation(std::error_code error) noexcept {
    return error == std::error_code(asio_error_code(asio::error::operation_aborted)) ||
           error == std::error_code(asio_error_code(asio::experimental::error::channel_cancelled));
}

/// The operation behind a handler.
class asio_pending_call {
public:
    /// Its handler has been destroyed without being called. `cause` is null if no exception did it, as when
    /// the context is destroyed.
    virtual void abandon(std::exception_ptr cause) noexcept = 0;

    /// True if it wants the call of end_step(), and stays alive until then.
    virtual bool begin_step() noexcept = 0;
    virtual void end_step(bool was_aborted) noexcept = 0;

protected:
    ~asio_pending_call() = default;
};

/// Asio binds a step's first argument, its error code, to the member `arg1_`. No public name gives it.
template <class Step>
bool is_aborted_step([[maybe_unused]] const Step& step) noexcept {
    if constexpr (requires { requires std::is_same_v<decltype(step.arg1_), asio_error_code>; }) {
        return detail::is_cancellation(std::error_code(step.arg1_));
    } else {
        return false;
    }
}

class EX_PROCESS_WIDE asio_catcher {
public:
    /// Runs `work`. Returns false if an exception from it went to a sender, and rethrows any other.
    template <class Work>
    static bool run(Work work) {
        asio_catcher catcher;
        asio_catcher* const outer = std::exchange(innermost, &catcher);
        std::exception_ptr thrown = kit::catch_exception(work);
        innermost = outer;
        const bool has_thrown = thrown != nullptr;
        if (catcher.abandoned_ != nullptr) {
            catcher.abandoned_->abandon(std::move(thrown));
        } else if (has_thrown) {
            std::rethrow_exception(std::move(thrown));
        }
        return !has_thrown;
    }

    /// Runs one step of a call. The step holds the handler, so it is moved to where an exception will destroy
    /// it. That move also tells which call it is.
    template <class Step>
    static void run_step(Step& step) {
        const bool is_aborted = detail::is_aborted_step(step);
        asio_pending_call* call = nullptr;
        const rollback at_the_end([&] {
            const trampoline::wake_boundary boundary;
            if (call != nullptr) run_apart([&] { call->end_step(is_aborted); });
        });
        run([&] {
            innermost->moving_ = &call;
            Step own(std::move(step));
            innermost->moving_ = nullptr;
            own();
        });
    }

    static void handler_moved(asio_pending_call& operation) noexcept {
        if (innermost == nullptr || innermost->moving_ == nullptr) return;
        asio_pending_call** const found = std::exchange(innermost->moving_, nullptr);
        if (operation.begin_step()) *found = &operation;
    }

    /// For code that handles its own exceptions, and must not be taken for a step of the call around it.
    template <class Work>
    static void run_apart(Work work) noexcept {
        asio_catcher* const outer = std::exchange(innermost, nullptr);
        work();
        innermost = outer;
    }

    static void handler_destroyed(asio_pending_call& operation) noexcept {
        if (innermost != nullptr && innermost->abandoned_ == nullptr &&
            std::uncaught_exceptions() > innermost->exceptions_before_) {
            innermost->abandoned_ = &operation;
        } else {
            operation.abandon(nullptr);
        }
    }

private:
    static inline thread_local constinit asio_catcher* innermost = nullptr;

    int exceptions_before_ = std::uncaught_exceptions();
    asio_pending_call* abandoned_ = nullptr;
    asio_pending_call** moving_ = nullptr;
};

template <class Step>
struct caught_step {
    Step step;

    void operator()() { asio_catcher::run_step(step); }
};

template <class Step>
caught_step<std::decay_t<Step>> caught(Step&& step) {
    return {std::forward<Step>(step)};
}

/// `Executor`, with each function run under an asio_catcher.
template <class Executor>
struct catching_executor {
    Executor inner;

    template <class Step>
    void execute(Step&& step) const {
#if EX_ASIO_VERSION < 102500  // where the member is private
        asio::execution::execute(inner, detail::caught(std::forward<Step>(step)));
#else
        inner.execute(detail::caught(std::forward<Step>(step)));
#endif
    }

    template <class Property>
        requires asio::can_query<const Executor&, const Property&>::value
    decltype(auto) query(const Property& property) const
        noexcept(asio::is_nothrow_query<const Executor&, const Property&>::value) {
        return asio::query(inner, property);
    }

    template <class Property,
              class Changed = typename asio::require_result<const Executor&, const Property&>::type>
        requires asio::can_require<const Executor&, const Property&>::value
    catching_executor<std::decay_t<Changed>> require(const Property& property) const {
        return {asio::require(inner, property)};
    }

    template <class Property,
              class Changed = typename asio::prefer_result<const Executor&, const Property&>::type>
        requires asio::can_prefer<const Executor&, const Property&>::value
    catching_executor<std::decay_t<Changed>> prefer(const Property& property) const {
        return {asio::prefer(inner, property)};
    }

    bool operator==(const catching_executor& other) const noexcept { return inner == other.inner; }
};

/// The same for Asio's older kind of executor, such as io_context::strand.
template <class Executor>
    requires(!asio::execution::is_executor<Executor>::value)
struct catching_executor<Executor> {
    Executor inner;

    decltype(auto) context() const noexcept { return inner.context(); }
    void on_work_started() const noexcept { inner.on_work_started(); }
    void on_work_finished() const noexcept { inner.on_work_finished(); }

    template <class Step, class Allocator>
    void dispatch(Step&& step, const Allocator& allocator) const {
        inner.dispatch(detail::caught(std::forward<Step>(step)), allocator);
    }
    template <class Step, class Allocator>
    void post(Step&& step, const Allocator& allocator) const {
        inner.post(detail::caught(std::forward<Step>(step)), allocator);
    }
    template <class Step, class Allocator>
    void defer(Step&& step, const Allocator& allocator) const {
        inner.defer(detail::caught(std::forward<Step>(step)), allocator);
    }

    bool operator==(const catching_executor& other) const noexcept { return inner == other.inner; }
};

}  // namespace ex::detail::inline EX_ASIO_FLAVOUR
