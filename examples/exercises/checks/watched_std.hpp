// Include this before the answer. In namespace `mine`, `std::atomic`, `std::mutex` and
// `std::condition_variable` then name these types, which do the same but let interleave.hpp choose the next
// thread around each call.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <mutex>

#include "interleave.hpp"

namespace check {

/// Another thread may go before this step, and after it.
struct step {
    step() { turns::switch_point(); }
    step(step&&) = delete;
    ~step() { turns::switch_point(); }
};

template <class T>
class atomic {
    using order = std::memory_order;
    static constexpr order strongest = std::memory_order_seq_cst;

public:
    atomic(T initial = T()) : value_(initial) {}  // NOLINT: implicit, as the real one is

    T load(order how = strongest) const { return step(), value_.load(how); }
    void store(T next, order how = strongest) { step(), value_.store(next, how); }
    T exchange(T next, order how = strongest) { return step(), value_.exchange(next, how); }

    bool compare_exchange_strong(T& expected, T next, auto... how) {
        return step(), value_.compare_exchange_strong(expected, next, how...);
    }
    bool compare_exchange_weak(T& expected, T next, auto... how) {
        return compare_exchange_strong(expected, next, how...);
    }

    T fetch_add(T amount, order how = strongest) { return step(), value_.fetch_add(amount, how); }
    T fetch_sub(T amount, order how = strongest) { return step(), value_.fetch_sub(amount, how); }
    T fetch_or(T bits, order how = strongest) { return step(), value_.fetch_or(bits, how); }
    T fetch_and(T bits, order how = strongest) { return step(), value_.fetch_and(bits, how); }

    operator T() const { return load(); }              // NOLINT: as the real one
    T operator=(T next) { return store(next), next; }  // NOLINT: as the real one
    T operator+=(T amount) { return fetch_add(amount) + amount; }
    T operator-=(T amount) { return fetch_sub(amount) - amount; }
    T operator|=(T bits) { return fetch_or(bits) | bits; }
    T operator&=(T bits) { return fetch_and(bits) & bits; }
    T operator++() { return *this += 1; }
    T operator--() { return *this -= 1; }
    T operator++(int) { return fetch_add(1); }  // NOLINT: as the real one
    T operator--(int) { return fetch_sub(1); }  // NOLINT: as the real one

    void wait(T old, order how = strongest) const {
        for (const step here; value_.load(how) == old;) turns::sleep_on(this);
    }
    void notify_one() { step(), (void)value_.load(std::memory_order_relaxed), turns::wake(this, true); }
    void notify_all() { step(), (void)value_.load(std::memory_order_relaxed), turns::wake(this, false); }

private:
    std::atomic<T> value_;
};

struct atomic_flag : atomic<bool> {
    using atomic::atomic;

    bool test(auto... how) const { return load(how...); }
    bool test_and_set(auto... how) { return exchange(true, how...); }
    void clear(auto... how) { store(false, how...); }
};

class mutex {
public:
    void lock() {
        turns::switch_point();
        while (is_locked_.exchange(true, std::memory_order_acquire)) turns::sleep_on(this);
    }

    bool try_lock() { return step(), !is_locked_.exchange(true, std::memory_order_acquire); }

    void unlock() {
        release();
        turns::switch_point();
    }

    void release() {
        is_locked_.store(false, std::memory_order_release);
        turns::wake(this, false);
    }

private:
    std::atomic<bool> is_locked_ = false;
};

class condition_variable {
public:
    void wait(std::unique_lock<mutex>& lock) {
        turns::switch_point();
        lock.mutex()->release();
        if (!turns::wakes_for_nothing()) turns::sleep_on(this);
        lock.mutex()->lock();
    }

    void wait(std::unique_lock<mutex>& lock, auto is_ready) {
        while (!is_ready()) wait(lock);
    }

    /// The time is always up, so code that needs this to notice anything shows as polling.
    static std::cv_status wait_for(std::unique_lock<mutex>& lock, auto /*duration*/) {
        return lock.unlock(), lock.lock(), std::cv_status::timeout;
    }
    static bool wait_for(std::unique_lock<mutex>& lock, auto duration, auto is_ready) {
        return is_ready() || (wait_for(lock, duration), is_ready());
    }

    void notify_one() { notify(true); }
    void notify_all() { notify(false); }

private:
    void notify(bool only_one) {
        turns::switch_point();
        uses_.add_one();  // which fails if this object has been destroyed
        turns::wake(this, only_one);
    }

    cell uses_;
};

}  // namespace check

namespace mine::std {  // NOLINT(cert-dcl58-cpp): this is not the real one

using namespace ::std;

using check::atomic;
using check::atomic_flag;
using check::condition_variable;
using check::mutex;
using atomic_bool = atomic<bool>;
using atomic_int = atomic<int>;
using atomic_uint = atomic<unsigned>;
using atomic_size_t = atomic<::std::size_t>;

}  // namespace mine::std
