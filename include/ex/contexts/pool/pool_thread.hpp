// A thread in one of a pool's seats.
//
// A thread that is about to block hands its seat to another. When it wakes it finishes its job without a
// seat, since waiting for one could deadlock on a lock that the job holds.
#pragma once

#include <cerrno>
#include <cstdint>

#include <ex/contexts/pool/seat.hpp>
#include <ex/contexts/threads/thread_set.hpp>
#include <ex/detail/exceptions.hpp>
#include <ex/detail/sync.hpp>
#include <ex/kit/blocking_wait.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/user_code.hpp>

namespace ex::detail {

template <class Pool>
class EX_PROCESS_WIDE pool_thread final : public worker_thread {
public:
    /// Null if this thread belongs to no pool.
    EX_INLINE static pool_thread* current() noexcept { return static_cast<pool_thread*>(per_thread.worker); }

    /// What running a seat as a job does. It returns when the pool closes, or the seat has been handed over.
    static void take_seat(kit::job* given) noexcept {
        pool_thread self(*static_cast<seat<Pool>*>(given));
        per_thread.worker = &self;
        per_thread.seat = static_cast<std::uint16_t>(self.own_seat->index);
        per_thread.context = &self.pool;
        for (kit::job* found = self.own_seat->first_job(); found != nullptr;
             found = self.own_seat->next_job()) {
            job_budget::renew();
            found->run();
            if (self.own_seat == nullptr) break;
        }
        per_thread.worker = nullptr;
        per_thread.context = nullptr;
        if (self.own_seat != nullptr) return;
        self.pool.without_seat.fetch_sub(1, std::memory_order_release);  // pairs with has_absent_work()
        self.pool.idle.tell_closer([] {});
    }

    void check_room_to_block() const override {
        if (own_seat == nullptr || pool.without_seat.load(std::memory_order_relaxed) < max_blocked_jobs)
            return;
        detail::throw_exception(
            described_system_error(EAGAIN, "ex::sync_wait: 10000 jobs of this pool are blocked already"));
    }

    [[nodiscard]] bool holds_up_urgent_work() const noexcept override {
        return own_seat != nullptr && pool.has_urgent_work();
    }

    time_point hand_over_work() noexcept override {
        if (own_seat == nullptr) return never;
        if (next_try_ != long_ago && detail::current_time() < next_try_) return next_try_;
        own_seat->awaited_jobs = awaited_jobs;
        pool.without_seat.fetch_add(1, std::memory_order_relaxed);  // first, or the pool could seem at rest
        if (kit::catch_exception([this] { pool.threads.run(*own_seat); })) {
            pool.without_seat.fetch_sub(1, std::memory_order_relaxed);
            return next_try_ = detail::current_time() + between_tries_for_a_thread;
        }
        own_seat = nullptr;
        awaited_jobs = 0;
        return never;
    }

    Pool& pool;
    seat<Pool>* own_seat;

private:
    explicit pool_thread(seat<Pool>& given) noexcept : pool(given.pool()), own_seat(&given) {}

    time_point next_try_ = long_ago;
};

}  // namespace ex::detail
