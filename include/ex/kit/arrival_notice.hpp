// Telling someone else's event loop that work is waiting for it, so that it need not keep asking.
#pragma once

#include <utility>

#include <ex/detail/exceptions.hpp>
#include <ex/detail/sync.hpp>

namespace ex::kit {

/// Calls a function when work arrives, once between two looks at the queue.
class arrival_notice {
public:
    template <class Function>
    static arrival_notice* make(Function function);

    virtual ~arrival_notice() = default;

    /// Calls `publish()`, which makes work visible, and then the function.
    template <class Publish>
    void announce(Publish publish) noexcept {
        announcing_.fetch_add(1, std::memory_order_relaxed);
        publish();
        // Either this comes before the exchange in rearm(), and the reader sees the work, or it notifies.
        if (!was_given_.exchange(true, std::memory_order_acq_rel)) notify();
        announcing_.fetch_sub(1, std::memory_order_release);
    }

    /// The reader calls this before it looks at the queue.
    void rearm() noexcept { was_given_.exchange(false, std::memory_order_acq_rel); }

    /// The work may have run before its announce() has returned, so this waits for that.
    void destroy() noexcept {
        for (detail::backoff waiting; announcing_.load(std::memory_order_acquire) != 0;) waiting.pause();
        delete this;
    }

private:
    virtual void notify() noexcept = 0;

    detail::atomic<bool> was_given_{false};
    detail::atomic<unsigned> announcing_{0};
};

template <class Function>
arrival_notice* arrival_notice::make(Function function) {
    struct with_function final : arrival_notice {
        explicit with_function(Function&& given) : call(std::move(given)) {}

    private:
        void notify() noexcept override {
            if (detail::catch_exception(call)) detail::terminate_because("a run_loop's wake function threw");
        }
        Function call;
    };
    return new with_function(std::move(function));
}

}  // namespace ex::kit
