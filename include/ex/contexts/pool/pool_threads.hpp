// The threads of a pool: how they get a seat, give it up, and end.
//
// A thread that is about to block hands its seat to a spare thread, or to a new one. When it wakes it
// finishes its job without a seat, since waiting for one could deadlock on a lock that the job holds. Then it
// is a spare itself, and ends unless it is needed soon.
#pragma once

#include <cerrno>
#include <cstddef>
#include <utility>

#include <ex/contexts/pool/seat.hpp>
#include <ex/detail/exceptions.hpp>
#include <ex/detail/intrusive_list.hpp>
#include <ex/detail/parker.hpp>
#include <ex/detail/process.hpp>
#include <ex/detail/sync.hpp>
#include <ex/kit/blocking_wait.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/user_code.hpp>

namespace ex::detail {

/// Each blocked job keeps a thread. Common limits on a process's threads and mappings allow this many.
inline constexpr std::size_t max_blocked_jobs = 10'000;

/// Long enough that making threads costs next to nothing, whatever the pattern of blocking.
inline constexpr duration spare_thread_lifetime = 100'000 * microsecond;

/// How soon the system is asked again when it has refused a thread.
inline constexpr duration between_tries_for_a_thread = 10'000 * microsecond;

/// Makes a pool's threads in place of std::thread.
class EX_PROCESS_WIDE thread_maker {
public:
    virtual ~thread_maker() = default;

    /// Calls `body(argument)` on a new thread, and returns what to give to join().
    virtual void* start(void (*body)(void*) noexcept, void* argument) = 0;
    virtual void join(void* started) noexcept = 0;
};

template <class Pool>
class EX_PROCESS_WIDE pool_thread final : public worker_thread {
public:
    pool_thread(Pool& owner, seat<Pool>& given, bool is_first) noexcept
        : pool(owner), own_seat(&given), is_first_(is_first) {}

    /// Null if this thread belongs to no pool.
    EX_INLINE static pool_thread* current() noexcept { return static_cast<pool_thread*>(per_thread.worker); }

    static void run(pool_thread* self) noexcept {
        per_thread.worker = self;
        per_thread.context = &self->pool;
        kit::job* found = self->is_first_ ? self->own_seat->first_job() : self->own_seat->next_job();
        for (; found != nullptr; found = self->own_seat->next_job()) {
            step_budget::renew();
            found->run();
            if (self->own_seat == nullptr && !self->pool.threads.wait_as_spare(*self)) break;
        }
        per_thread.worker = nullptr;
        per_thread.context = nullptr;
        self->pool.threads.leave(*self);
    }

    void check_room_to_block() const override {
        if (own_seat == nullptr || pool.threads.without_seat() < max_blocked_jobs) return;
        detail::throw_exception(
            described_system_error(EAGAIN, "ex::sync_wait: 10000 jobs of this pool are blocked already"));
    }

    [[nodiscard]] bool holds_up_urgent_work() const noexcept override {
        return own_seat != nullptr && pool.has_urgent_work();
    }

    time_point give_up_seat() noexcept override {
        if (own_seat == nullptr) return never;
        if (next_try_ != long_ago && detail::current_time() < next_try_) return next_try_;
        own_seat->awaited_jobs = awaited_jobs;
        if (!pool.threads.hand_over(pool, *own_seat))
            return next_try_ = detail::current_time() + between_tries_for_a_thread;
        own_seat = nullptr;
        awaited_jobs = 0;
        return never;
    }

    Pool& pool;
    seat<Pool>* own_seat;
    parker parked;  // where it waits as a spare
    thread handle;
    void* made = nullptr;  // in place of `handle`, if the pool has a thread_maker
    pool_thread* next = nullptr;
    pool_thread* previous = nullptr;

private:
    bool is_first_;
    time_point next_try_ = long_ago;
};

template <class Pool>
class pool_threads {
    using member = pool_thread<Pool>;

public:
    explicit pool_threads(thread_maker* maker) noexcept : maker_(maker) {}

    /// Starts the first thread of a seat. Throws if the system has none to give.
    void start_first(Pool& pool, seat<Pool>& place) {
        const std::lock_guard lock(mutex_);
        start_(*this, pool, place, true);
    }

    /// Gives the caller's seat to another thread. False if there is none to be had.
    bool hand_over(Pool& pool, seat<Pool>& place) noexcept {
        const std::lock_guard lock(mutex_);
        without_seat_.fetch_add(1, std::memory_order_relaxed);  // first, or the pool could seem to be at rest
        if (member* spare = spares_.pop_back()) {               // the latest, so that the others expire
            spare->own_seat = &place;
            spare->parked.unpark();
        } else if (kit::catch_exception([&] { start_(*this, pool, place, false); })) {
            without_seat_.fetch_sub(1, std::memory_order_relaxed);
            return false;
        }
        return true;
    }

    /// The jobs that gave up a seat and have not ended. Acquire pairs with the release in wait_as_spare().
    [[nodiscard]] std::size_t without_seat() const noexcept {
        return without_seat_.load(std::memory_order_acquire);
    }

    /// For a thread that has finished its job without a seat. Returns true if it is given one in time.
    bool wait_as_spare(member& self) noexcept {
        without_seat_.fetch_sub(1, std::memory_order_release);
        self.pool.idle.tell_observer([] {});

        std::unique_lock lock(mutex_);
        spares_.push_back(&self);
        const time_point expiry = detail::current_time() + spare_thread_lifetime;
        for (bool is_early = true; is_early && self.own_seat == nullptr && !closing_;) {
            lock.unlock();
            is_early = self.parked.park(expiry);
            lock.lock();
        }
        if (self.own_seat == nullptr) spares_.remove(&self);
        return self.own_seat != nullptr;
    }

    /// The last act of a thread. It cannot join itself, so each one joins the one that left before it.
    void leave(member& self) noexcept {
        std::unique_lock lock(mutex_);
        member* before = std::exchange(last_to_leave_, &self);
        if (--running_ == 0) none_running_.notify_one();
        lock.unlock();
        join(before);
    }

    void keep_code_loaded() const noexcept { detail::keep_loaded(start_); }

    /// Waits for every thread to end. Those in seats must have been told to.
    void join_all() noexcept {
        std::unique_lock lock(mutex_);
        closing_ = true;
        for (member* spare = spares_.front(); spare != nullptr; spare = spare->next) spare->parked.unpark();
        while (running_ != 0) none_running_.wait(lock);
        lock.unlock();
        join(last_to_leave_);
    }

private:
    static void start(pool_threads& self, Pool& pool, seat<Pool>& place, bool is_first) {
        auto* added = new member(pool, place, is_first);
        rollback on_failure([added] { delete added; });
        if (self.maker_ == nullptr) {
            added->handle = thread([added] { member::run(added); });
        } else {
            added->made =
                self.maker_->start([](void* own) noexcept { member::run(static_cast<member*>(own)); }, added);
        }
        on_failure.dismiss();
        ++self.running_;
    }

    void join(member* ended) const noexcept {
        if (ended != nullptr) maker_ != nullptr ? maker_->join(ended->made) : ended->handle.join();
        delete ended;
    }

    // Each shared library may have its own copy of start(). All the threads run that of the pool's maker.
    decltype(&start) start_ = &start;
    thread_maker* maker_;
    atomic<std::size_t> without_seat_{0};
    mutex mutex_;  // guards the rest, each thread's handle, and the seat of a spare
    condition_variable none_running_;
    intrusive_list<member> spares_;
    member* last_to_leave_ = nullptr;
    std::size_t running_ = 0;
    bool closing_ = false;
};

}  // namespace ex::detail
