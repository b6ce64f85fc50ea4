// What an idle worker does about the woken work that busy workers keep for themselves.
//
// Its looks at their queues are what puts that work on offer, if it has been kept too long. So while work is
// being woken, the worker's sleeps are short. Each look takes the busy workers' locks, so looks are spaced
// out.
#pragma once

#include <ex/contexts/pool/idle_workers.hpp>
#include <ex/contexts/pool/job_queue.hpp>
#include <ex/detail/clock.hpp>
#include <ex/detail/sync.hpp>

namespace ex::detail {

/// It lasts for one search. `Pool` is pool_context.
template <class Pool>
class woken_watch {
public:
    woken_watch(Pool& pool, sleeper& rest) noexcept : pool_(pool), rest_(rest) {}

    /// For a worker that is polling for jobs.
    void look_now_and_then() noexcept {
        const time_point now = detail::current_time();
        if (now < next_look_) return;
        next_look_ = now + job_queue::woken_wait;
        (void)pool_.look_at_woken(now);
    }

    /// Returns when there may be a job, or the pool is closing.
    void sleep_until_needed() noexcept {
        bool was_called = false;
        while (!has_work()) {
            const bool is_watching = stay_while_work_waits();
            if (was_called) return;
            const time_point until = is_watching ? detail::current_time() + job_queue::woken_wait : never;
            was_called = pool_.idle.sleep(rest_, [&] { return last_look(is_watching); }, until);
        }
    }

private:
    /// Even the shortest sleep would keep that work waiting for much longer. False if none is being woken.
    bool stay_while_work_waits() noexcept {
        if (pool_.look_at_woken() == woken_work::none) return false;
        do {
            for (backoff moment; !moment.has_spun();) moment.pause();
        } while (pool_.look_at_woken() == woken_work::waiting && !has_work());
        return true;
    }

    [[nodiscard]] bool has_work() const noexcept { return detail::has_come(pool_.wake_by()); }

    time_point last_look(bool is_watching) noexcept {
        const bool must_watch = !is_watching && pool_.look_at_woken() != woken_work::none;
        return must_watch || pool_.is_closing() ? long_ago : pool_.wake_by();
    }

    Pool& pool_;
    sleeper& rest_;
    time_point next_look_ = long_ago;
};

}  // namespace ex::detail
