// The threads behind ex::blocking. They are made as calls need them, up to a limit, and end when idle.
//
// A call may itself wait for a further call. So if all the threads are waiting, one more is made all the
// same, and takes the newest call.
#pragma once

#include <cstddef>
#include <exception>
#include <mutex>

#include <ex/contexts/threads/thread_set.hpp>
#include <ex/detail/clock.hpp>
#include <ex/detail/config.hpp>
#include <ex/detail/intrusive_list.hpp>
#include <ex/detail/process.hpp>
#include <ex/detail/sync.hpp>
#include <ex/kit/blocking_wait.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/user_code.hpp>

namespace ex::detail {

/// As a job, it runs calls until none is queued.
class EX_PROCESS_WIDE blocking_threads : public has_threads, kit::job {
public:
    explicit blocking_threads(std::size_t limit) noexcept : kit::job(&run_calls), limit_(limit) {}

    /// Queues the call unless `is_unwanted()`, which is asked under the lock, and returns whether it did.
    /// Throws std::system_error if there is no thread and the system will give none.
    template <class IsUnwanted>
    bool submit(kit::job& call, IsUnwanted is_unwanted) {
        const std::lock_guard lock(mutex_);
        if (is_unwanted()) return false;
        if (auto* caller = static_cast<member*>(per_thread.blocking_worker)) caller->mark(member::has_called);
        if (queued_ >= idle_ && may_add_thread()) {
            const std::exception_ptr refusal = kit::catch_exception([this] { add_thread(); });
            if (refusal && threads_ == waiting_) std::rethrow_exception(refusal);
        }
        calls_.push_back(&call);
        ++queued_;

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

    void keep_for_process() noexcept { set_.keep_for_process(); }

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

        time_point hand_over_work() noexcept override {
            const std::lock_guard lock(all_.mutex_);
            mark(is_in_sync_wait);
            if (all_.queued_ <= all_.idle_ || !all_.may_add_thread()) return never;
            return kit::catch_exception([this] { all_.add_thread(); })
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

    void add_thread() {
        set_.run(*this);
        ++threads_;
        ++idle_;
    }

    static void run_calls(kit::job* base) noexcept {
        auto& self = *static_cast<blocking_threads*>(base);
        member own(self);
        per_thread.blocking_worker = &own;
        const std::lock_guard lock(self.mutex_);
        while (!self.calls_.empty() && self.run_next_call(own)) {
        }
        per_thread.blocking_worker = nullptr;
        --self.idle_;
        --self.threads_;
    }

    /// Needs the lock, and lets it go for the call. False if this thread is one too many.
    bool run_next_call(member& own) noexcept {
        kit::job* call = threads_ > limit_ ? calls_.pop_back() : calls_.pop_front();
        --queued_;
        --idle_;
        mutex_.unlock();
        call->run();
        mutex_.lock();
        own.unmark(member::has_called | member::is_in_sync_wait);
        ++idle_;
        return threads_ <= limit_ || threads_ - 1 == waiting_;
    }

    std::size_t limit_;
    thread_set set_;

    mutex mutex_;  // guards the rest
    std::size_t threads_ = 0;
    std::size_t idle_ = 0;     // threads that are on their way to a call
    std::size_t waiting_ = 0;  // threads whose call may be waiting for another
    std::size_t queued_ = 0;
    intrusive_list<kit::job> calls_;
};

}  // namespace ex::detail
