// The threads behind ex::blocking. They are made as calls need them, up to a limit, and end when idle.
//
// A call may itself wait for a further call. So if all the threads are waiting, one more is made all the
// same, and takes the newest call.
#pragma once

#include <cstddef>
#include <exception>
#include <mutex>

#include <ex/contexts/pool/idle_workers.hpp>
#include <ex/contexts/pool/pool_threads.hpp>
#include <ex/detail/clock.hpp>
#include <ex/detail/config.hpp>
#include <ex/detail/intrusive_list.hpp>
#include <ex/detail/process.hpp>
#include <ex/detail/sync.hpp>
#include <ex/detail/usable_cores.hpp>
#include <ex/kit/blocking_wait.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/user_code.hpp>

namespace ex::detail {

class EX_PROCESS_WIDE blocking_threads {
public:
    explicit blocking_threads(std::size_t limit) noexcept : limit_(limit) {}

    /// Queues the call unless `is_unwanted()`, which is asked under the lock, and returns whether it did.
    /// Throws std::system_error if there is no thread and the system will give none.
    template <class IsUnwanted>
    bool submit(kit::job& call, IsUnwanted is_unwanted) {
        const std::lock_guard lock(mutex_);
        if (is_unwanted()) return false;
        if (auto* caller = static_cast<member*>(per_thread.blocking_worker)) caller->mark(member::has_called);
        if (queued_ >= idle_ && may_add_thread()) {
            const std::exception_ptr refusal = kit::catch_exception([this] { start_(*this); });
            if (refusal && threads_ == waiting_) std::rethrow_exception(refusal);
        }
        calls_.push_back(&call);
        ++queued_;
        if (sleeper* latest = sleepers_.pop_back()) latest->parked.unpark();  // so that the others expire
        return true;
    }

    /// Takes a call out, so that it never runs. False if it has not been queued, or has begun.
    bool withdraw(kit::job& call) noexcept {
        const std::lock_guard lock(mutex_);
        if (!calls_.contains(&call)) return false;
        calls_.remove(&call);
        --queued_;
        return true;
    }

    // These three are for process_pool.
    [[nodiscard]] bool is_inherited() const noexcept { return forks_before_ != detail::fork_count(); }
    void abandon() noexcept { abandoned_before_ = last_abandoned.exchange(this, std::memory_order_relaxed); }
    void keep_code_loaded() const noexcept { detail::keep_loaded(start_); }

private:
    class member final : public worker_thread {
    public:
        /// A call that has made a further one may be waiting for it in a way that cannot be seen.
        enum reason : unsigned char { has_called = 1, is_in_sync_wait = 2 };

        explicit member(blocking_threads& all) noexcept : all_(all) {}

        // These two need the lock.

        void mark(reason why) noexcept {
            if (reasons_ == 0) ++all_.waiting_;
            reasons_ |= why;
        }

        void unmark(unsigned which) noexcept {
            if (reasons_ == 0) return;
            reasons_ &= ~which;
            if (reasons_ == 0) --all_.waiting_;
        }

        void check_room_to_block() const override {
            const std::lock_guard lock(all_.mutex_);
            if (all_.waiting_ < max_blocked_jobs) return;
            detail::throw_exception(
                described_system_error(EAGAIN, "ex::sync_wait: 10000 blocking calls are waiting already"));
        }

        time_point give_up_seat() noexcept override {
            const std::lock_guard lock(all_.mutex_);
            mark(is_in_sync_wait);
            if (all_.queued_ <= all_.idle_ || !all_.may_add_thread()) return never;
            return kit::catch_exception([this] { all_.start_(all_); })
                       ? detail::current_time() + between_tries_for_a_thread
                       : never;
        }

        void end_wait() noexcept override {
            const std::lock_guard lock(all_.mutex_);
            unmark(is_in_sync_wait);
        }

    private:
        blocking_threads& all_;
        unsigned reasons_ = 0;
    };

    [[nodiscard]] bool may_add_thread() const noexcept {
        return threads_ < limit_ || (threads_ == waiting_ && waiting_ <= max_blocked_jobs);
    }

    static void start(blocking_threads& self) {
        const process_affinity for_new_thread;
        thread([&self] { self.run_calls(); }).detach();
        ++self.threads_;
        ++self.idle_;
    }

    void run_calls() noexcept {
        sleeper self;
        member own(*this);
        per_thread.blocking_worker = &own;
        std::unique_lock lock(mutex_);
        while (wait_for_call(self, lock)) {
            kit::job* call = threads_ > limit_ ? calls_.pop_back() : calls_.pop_front();
            --queued_;
            --idle_;
            lock.unlock();
            call->run();
            lock.lock();
            own.unmark(member::has_called | member::is_in_sync_wait);
            ++idle_;
            if (threads_ > limit_ && threads_ - 1 != waiting_) break;
        }
        per_thread.blocking_worker = nullptr;
        --idle_;
        --threads_;
    }

    /// False if none came in time.
    bool wait_for_call(sleeper& self, std::unique_lock<mutex>& lock) noexcept {
        const time_point expiry = detail::current_time() + spare_thread_lifetime;
        while (calls_.empty() && detail::current_time() < expiry) {
            sleepers_.push_back(&self);
            lock.unlock();
            self.parked.park(expiry);
            lock.lock();
            if (sleepers_.contains(&self)) sleepers_.remove(&self);
        }
        return !calls_.empty();
    }

    static inline atomic<blocking_threads*> last_abandoned{nullptr};

    // Each shared library may have its own copy of start(). All the threads run the one that is kept loaded.
    decltype(&start) start_ = &start;
    std::size_t limit_;
    unsigned forks_before_ = detail::begin_counting_forks();
    blocking_threads* abandoned_before_ = nullptr;

    mutex mutex_;  // guards the rest
    std::size_t threads_ = 0;
    std::size_t idle_ = 0;     // threads that are not in a call, be they asleep or on their way
    std::size_t waiting_ = 0;  // threads whose call may be waiting for another
    std::size_t queued_ = 0;
    intrusive_list<kit::job> calls_;
    intrusive_list<sleeper> sleepers_;
};

}  // namespace ex::detail
