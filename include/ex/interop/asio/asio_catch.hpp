// Getting an exception from a later step of a composed Asio call to the call's own sender.
//
// Asio lets such an exception leave run(), and destroys the call's handler on the way. But it runs each step
// through the executor of that handler. So the handler names an executor that catches, and a handler that is
// destroyed by an exception leaves its operation with the catcher to complete.
#pragma once

#include <exception>
#include <type_traits>
#include <utility>

#include <ex/detail/config.hpp>
#include <ex/detail/exceptions.hpp>
#include <ex/interop/asio/flavour.hpp>
#include <ex/kit/user_code.hpp>

namespace ex::detail::inline EX_ASIO_FLAVOUR {

/// An operation whose handler has been destroyed without being called.
class asio_abandonable {
public:
    /// `cause` is null if no exception did it, as when the context is destroyed.
    virtual void abandon(std::exception_ptr cause) noexcept = 0;

protected:
    ~asio_abandonable() = default;
};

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

    /// For code that handles its own exceptions, and must not be taken for a step of the call around it.
    template <class Work>
    static void run_apart(Work work) noexcept {
        asio_catcher* const outer = std::exchange(innermost, nullptr);
        work();
        innermost = outer;
    }

    static void handler_destroyed(asio_abandonable& operation) noexcept {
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
    asio_abandonable* abandoned_ = nullptr;
};

template <class Step>
struct caught_step {
    Step step;

    // The step holds the handler, so it is moved to where the exception will destroy it.
    void operator()() {
        asio_catcher::run([this] { Step(std::move(step))(); });
    }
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
