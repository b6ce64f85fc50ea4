// What `affine` does for a task, done by the awaiter itself. The awaiter stores the result in any case, so
// this saves storing it twice, and connects a hop only if one is needed.
#pragma once

#include <exception>
#include <new>

#include <ex/algorithms/hop.hpp>
#include <ex/contexts/erased_scheduler.hpp>
#include <ex/core/observer.hpp>
#include <ex/coroutines/as_awaitable.hpp>
#include <ex/detail/trampoline.hpp>

namespace ex::detail {

/// False if a domain or the sender itself wants a say in the way back; then the real `affine` is used.
template <class Sender, class Env>
concept takes_plain_way_back =
    !requires { std::declval<Sender>().affine(); } && !has_await_adaptor<Sender> &&
    among<completion_domain_t<void, Sender, forwarding_env_t<Env>>, default_domain, parallel_domain>;

class resume_at_home {
public:
    template <class Promise>
    explicit resume_at_home(Promise& promise) noexcept
        : home_(promise.get_env().query(get_start_scheduler).target) {}

    /// Returns false if this thread belongs to the task's scheduler. Otherwise `then` will be run there.
    template <class Promise>
    EX_INLINE bool hop_first(Promise& promise, job& then) noexcept {
        if (home_->runs_this_thread()) return false;
        go_home(detail::observer_in(promise.get_env()), then);
        return true;
    }

private:
    void go_home(observer* watcher, job& then) noexcept {
        if (watcher != nullptr) watcher->note_visit();
        auto* arrival = ::new (static_cast<void*>(room_.bytes)) hop(then);
        home_->schedule(*arrival, arrival->space.get());
    }

    /// It has no stop token, so a stop request cannot lose the result.
    struct hop final : receiver_proxy {
        explicit hop(job& next) noexcept : then(next) {}

        void set_value() noexcept override { trampoline::run(then); }
        void set_error(std::exception_ptr /*error*/) noexcept override { detail::lost_way_back(); }
        void set_stopped() noexcept override { detail::lost_way_back(); }

        job& then;
        scratch_space<hop_scratch_size> space;
    };

    const erased_scheduler* home_;
    scratch_space<sizeof(hop)> room_;
};

}  // namespace ex::detail
