// What <ex/detail/sync.hpp> declares, on top of Relacy, which runs threads as fibers under the C++ memory
// model: a load may return any value that the model allows, not only the one that x86 would give.
#pragma once

// Not relacy.hpp, whose macros redefine new, delete and the memory orders.
#include <relacy/base.hpp>
#include <relacy/context.hpp>
// The rest need those two first.
#include <relacy/atomic.hpp>
#include <relacy/backoff.hpp>
#include <relacy/context_base_impl.hpp>
#include <relacy/dyn_thread.hpp>
#include <relacy/stdlib/condition_variable.hpp>
#include <relacy/stdlib/event.hpp>
#include <relacy/stdlib/mutex.hpp>
#include <relacy/var.hpp>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <ex/detail/clock.hpp>
#include <ex/detail/config.hpp>
#include <ex/detail/thread_state.hpp>
#include <memory>
#include <mutex>
#include <new>
#include <optional>
#include <thread>
#include <type_traits>
#include <utility>

namespace model {

/// As a default argument, it has Relacy's report name the library's line.
inline rl::debug_info here(const char* function = __builtin_FUNCTION(), const char* file = __builtin_FILE(),
                           unsigned line = __builtin_LINE()) noexcept {
    return {function, file, line};
}

/// Fibers share thread_local variables, so each keeps its own across any call that can switch to another.
class own_thread_locals {
public:
    own_thread_locals() noexcept : kept_(std::exchange(ex::detail::per_thread, {})) {}
    own_thread_locals(own_thread_locals&&) = delete;
    ~own_thread_locals() { ex::detail::per_thread = kept_; }

private:
    ex::detail::thread_state kept_;
};

/// Relacy's random search flips a coin at each step, so by itself it never leaves a thread behind for long.
inline void stall_now_and_then() noexcept {
    if (!rl::ctx().is_random_sched() || rl::rand(32) != 0) return;
    for (unsigned turns = 2U << rl::rand(7); turns != 0; --turns) rl::ctx().sched();
}

/// Whether a wait can time out before its deadline. If it always could, no lost wake-up would show.
inline bool waits_time_out = false;

/// How many of the next threads the system will not give.
inline unsigned threads_to_refuse = 0;

/// Counts since the simulation began.
inline unsigned clock_readings = 0;
inline unsigned pauses = 0;

/// Makes it a data race if an object's construction, uses and destruction are not ordered, in that order.
class lifetime {
public:
    lifetime() = default;
    lifetime(lifetime&&) = delete;
    ~lifetime() { shadow_(here()) = 0; }

    void use(const rl::debug_info& at) const { (void)shadow_(at).load(); }

private:
    rl::var<int> shadow_{1};
};

inline rl::memory_order order_for(std::memory_order order) noexcept {
    switch (order) {
        case std::memory_order_relaxed: return rl::mo_relaxed;
        case std::memory_order_acquire: return rl::mo_acquire;
        case std::memory_order_release: return rl::mo_release;
        case std::memory_order_acq_rel: return rl::mo_acq_rel;
        default: return rl::mo_seq_cst;
    }
}

/// An atomic of any type, as 64 bits. Its state is in a table, so that the library's objects stay about their
/// real size. A static one is built before any simulation, and stays out of them.
class atomic_word {
public:
    using word = std::uint64_t;

    explicit atomic_word(word initial) noexcept {
        if (index_ >= std::size(table)) std::abort();
        if (rl::is_ctx()) {
            const own_thread_locals kept;
            table[index_].state = ::new (static_cast<void*>(table[index_].room)) modelled(initial);
        } else {
            table[index_].unmodelled = initial;
            statics = used;
        }
    }
    atomic_word(atomic_word&&) = delete;
    ~atomic_word() {
        if (index_ < statics) return;
        std::destroy_at(&state(here()));
        table[index_].state = nullptr;
    }

    static void begin_simulation() noexcept { used = statics; }

    /// Real atomics need no destructor, and the library may leave it out.
    static void end_simulation() noexcept {
        for (; used != statics; --used) {
            if (table[used - 1].state != nullptr) std::destroy_at(table[used - 1].state);
        }
    }

    /// `action(rl::atomic)` if it is modelled, and otherwise `plainly(word&)`.
    template <class Action, class Plainly>
    auto access(const rl::debug_info& at, Action action, Plainly plainly) const noexcept {
        if (index_ < statics) return plainly(table[index_].unmodelled);
        const own_thread_locals kept;
        stall_now_and_then();
        state(at).life.use(at);
        return action(state(at).value);
    }

private:
    struct modelled {
        explicit modelled(word initial) : value(initial) {}
        rl::atomic<word> value;
        lifetime life;
    };

    struct entry {
        word unmodelled;
        modelled* state;
        alignas(modelled) unsigned char room[sizeof(modelled)];
    };

    [[nodiscard]] modelled& state(const rl::debug_info& at) const noexcept {
        if (index_ >= used || table[index_].state == nullptr) {
            rl::ctx().fail_test("an atomic was used after its destruction",
                                rl::test_result_access_to_freed_memory, at);
        }
        return *table[index_].state;
    }

    static inline entry table[512];
    static inline unsigned statics = 0;
    static inline unsigned used = 0;
    unsigned index_ = used++;
};

}  // namespace model

namespace ex::detail {

template <class T>
class atomic {
    using word = model::atomic_word::word;
    using order = std::memory_order;
    using place = const rl::debug_info&;

public:
    atomic(T initial = T()) noexcept : word_(to_word(initial)) {}  // NOLINT: implicit, as std::atomic's is

    T load(order how, place at = model::here()) const noexcept {
        return from_word(word_.access(
            at, [&](auto& value) { return value.load(model::order_for(how), at); },
            [](word& value) { return value; }));
    }
    void store(T next, order how, place at = model::here()) noexcept {
        word_.access(
            at, [&](auto& value) { value.store(to_word(next), model::order_for(how), at); },
            [&](word& value) { value = to_word(next); });
    }

    T exchange(T next, order how, place at = model::here()) noexcept {
        return modify<rl::rmw_type_swap>(next, how, at);
    }
    T fetch_add(T operand, order how, place at = model::here()) noexcept {
        return modify<rl::rmw_type_add>(operand, how, at);
    }
    T fetch_sub(T operand, order how, place at = model::here()) noexcept {
        return modify<rl::rmw_type_sub>(operand, how, at);
    }
    T fetch_and(T operand, order how, place at = model::here()) noexcept {
        return modify<rl::rmw_type_and>(operand, how, at);
    }
    T fetch_or(T operand, order how, place at = model::here()) noexcept {
        return modify<rl::rmw_type_or>(operand, how, at);
    }

    bool compare_exchange_weak(T& expected, T next, order how, std::optional<order> failing = {},
                               place at = model::here()) noexcept {
        return compare_exchange<true>(expected, next, how, failing, at);
    }
    bool compare_exchange_strong(T& expected, T next, order how, std::optional<order> failing = {},
                                 place at = model::here()) noexcept {
        return compare_exchange<false>(expected, next, how, failing, at);
    }

private:
    static word to_word(T value) noexcept {
        word bits = 0;
        std::memcpy(&bits, static_cast<const void*>(&value), sizeof(value));  // NOLINT: T may be a pointer
        return bits;
    }
    static T from_word(word bits) noexcept {
        T value;
        std::memcpy(static_cast<void*>(&value), &bits, sizeof(value));  // NOLINT: T may be a pointer
        return value;
    }

    template <rl::rmw_type_e Kind>
    T modify(T operand, order how, place at) noexcept {
        const rl::rmw_type_t<Kind> kind;
        return from_word(word_.access(
            at, [&](auto& value) { return value.rmw(kind, to_word(operand), model::order_for(how), at); },
            [&](word& value) {
                return std::exchange(value, rl::perform_rmw(kind, value, to_word(operand)));
            }));
    }

    template <bool Weak>
    bool compare_exchange(T& expected, T next, order how, std::optional<order> failing, place at) noexcept {
        word seen = to_word(expected);
        const bool swapped = word_.access(
            at,
            [&](auto& value) {
                const rl::bool_t<Weak> weak;
                return failing ? value.compare_exchange(weak, seen, to_word(next), model::order_for(how),
                                                        model::order_for(*failing), at)
                               : value.compare_exchange(weak, seen, to_word(next), model::order_for(how), at);
            },
            [&](word& value) {
                const word before = std::exchange(seen, value);
                if (before == value) value = to_word(next);
                return before == seen;
            });
        if (!swapped) expected = from_word(seen);
        return swapped;
    }

    model::atomic_word word_;
};

class mutex {
public:
    void lock() noexcept {
        const model::own_thread_locals kept;
        inner.lock(model::here());
        life_.use(model::here());
    }
    void unlock() noexcept {
        const model::own_thread_locals kept;
        inner.unlock(model::here());
    }

    rl::mutex inner;

private:
    model::lifetime life_;
};

/// A run must repeat exactly, so the time comes from a counter.
inline time_point current_time() noexcept {
    return time_point(++model::clock_readings * std::chrono::microseconds(3));
}
inline bool has_come(time_point time) noexcept { return time != never && time <= current_time(); }

class condition_variable {
public:
    void notify_one() noexcept {
        const model::own_thread_locals kept;
        life_.use(model::here());
        ++notifications_;
        inner_.notify_one(model::here());
    }
    void wait(std::unique_lock<mutex>& lock) noexcept {
        const model::own_thread_locals kept;
        inner_.wait(lock.mutex()->inner, model::here());
    }
    void wait_until(std::unique_lock<mutex>& lock, time_point deadline) noexcept {
        if (!model::waits_time_out && deadline > current_time()) {
            // Relacy wakes waiters for no reason so often that it too would hide a lost wake-up.
            for (const unsigned before = notifications_; notifications_ == before;) wait(lock);
            return;
        }
        const model::own_thread_locals kept;
        inner_.wait_until(lock.mutex()->inner, deadline.time_since_epoch().count(), model::here());
        model::clock_readings += 4'000;  // time has passed: enough for a retry, but not for a long timer
    }

private:
    rl::condition_variable inner_;
    unsigned notifications_ = 0;
    model::lifetime life_;
};

class thread {
public:
    using id = unsigned;

    thread() = default;

    /// The function must be trivially copyable.
    template <class Function>
    explicit thread(Function function) {
        if (model::threads_to_refuse != 0) {
            --model::threads_to_refuse;
            throw std::bad_alloc();  // std::system_error would allocate its message behind Relacy's back
        }
        handle_ =
            rl::ctx().create_thread(&run<Function>, ::new (std::malloc(sizeof(Function))) Function(function));
    }

    static void detach() noexcept {}

    void join() noexcept {
        const model::own_thread_locals kept;
        handle_->wait(false, false, model::here());
    }

private:
    template <class Function>
    static void* run(void* copy) {
        const model::own_thread_locals fresh;
        const Function function = *static_cast<Function*>(copy);
        std::free(copy);
        function();
        return nullptr;
    }

    rl::win_waitable_object* handle_ = nullptr;
};

inline thread::id current_thread() noexcept { return rl::thread_index() + 1; }

/// Sleeps after one pause, so that a short run reaches the sleep.
class backoff {
public:
    void pause(bool /*is_spare*/ = false) noexcept {
        const model::own_thread_locals kept;
        // After a yield Relacy gives no value that was stale before it, which would hide a faulty last look.
        if (std::exchange(paused_, true) || ++model::pauses % 4 == 0) rl::yield(1, model::here());
    }
    void pause_for_longer() noexcept { pause(); }
    [[nodiscard]] bool should_sleep() const noexcept { return paused_; }
    [[nodiscard]] bool has_spun() const noexcept { return paused_; }

private:
    bool paused_ = false;
};

}  // namespace ex::detail
