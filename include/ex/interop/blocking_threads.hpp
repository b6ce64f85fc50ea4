// The threads behind ex::blocking. They are made as calls need them, up to a limit, and end when idle.
#pragma once

#include <cstddef>
#include <exception>
#include <mutex>

#include <ex/contexts/pool/idle_workers.hpp>
#include <ex/contexts/pool/pool_threads.hpp>
#include <ex/contexts/pool/process_pools.hpp>
#include <ex/detail/clock.hpp>
#include <ex/detail/config.hpp>
#include <ex/detail/intrusive_list.hpp>
#include <ex/detail/process.hpp>
#include <ex/detail/sync.hpp>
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
        if (queued_ >= idle_ && threads_ < limit_) {
            const std::exception_ptr refusal = kit::catch_exception([this] { start_(*this); });
            if (refusal && threads_ == 0) std::rethrow_exception(refusal);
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
    static void start(blocking_threads& self) {
        thread([&self] { self.run_calls(); }).detach();
        ++self.threads_;
        ++self.idle_;
    }

    void run_calls() noexcept {
        sleeper self;
        std::unique_lock lock(mutex_);
        while (wait_for_call(self, lock)) {
            kit::job* call = calls_.pop_front();
            --queued_;
            --idle_;
            lock.unlock();
            call->run();
            lock.lock();
            ++idle_;
        }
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
    std::size_t idle_ = 0;  // threads that are not in a call, be they asleep or on their way
    std::size_t queued_ = 0;
    intrusive_list<kit::job> calls_;
    intrusive_list<sleeper> sleepers_;
};

}  // namespace ex::detail
