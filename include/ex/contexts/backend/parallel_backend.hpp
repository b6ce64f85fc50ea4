// The backend behind the parallel scheduler: the interface, the default, and how a program replaces it.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <span>
#include <thread>
#include <utility>

#include <ex/contexts/backend/parallel_bulk.hpp>
#include <ex/contexts/backend/receiver_proxy.hpp>
#include <ex/contexts/erased/proxy_sender.hpp>
#include <ex/contexts/pool/parallel_loop.hpp>
#include <ex/contexts/pool/pool_context.hpp>
#include <ex/detail/config.hpp>
#include <ex/detail/process.hpp>
#include <ex/detail/spin_lock.hpp>
#include <ex/detail/sync.hpp>
#include <ex/kit/user_code.hpp>

namespace ex {
namespace parallel_scheduler_replacement {

/// What runs the parallel scheduler's work. Each function completes its proxy exactly once, on one of the
/// backend's own threads, and may use the span as memory until then.
struct EX_PROCESS_WIDE parallel_scheduler_backend {
    virtual ~parallel_scheduler_backend() = default;

    virtual void schedule(receiver_proxy& proxy, std::span<std::byte> scratch) noexcept = 0;
    virtual void schedule_bulk_chunked(std::size_t count, bulk_item_receiver_proxy& proxy,
                                       std::span<std::byte> scratch) noexcept = 0;
    virtual void schedule_bulk_unchunked(std::size_t count, bulk_item_receiver_proxy& proxy,
                                         std::span<std::byte> scratch) noexcept = 0;
};

}  // namespace parallel_scheduler_replacement

namespace detail {

using parallel_scheduler_replacement::parallel_scheduler_backend;

/// The default backend. It has no state, so a scheduler from before a fork finds the child's own pool.
template <class DefaultPool>
class pool_backend final : public parallel_scheduler_backend {
public:
    void schedule(receiver_proxy& proxy, std::span<std::byte> space) noexcept override {
        detail::run_for_proxy([] { return schedule_sender<pool_context>{&DefaultPool::get()}; }, proxy,
                              {space.data(), space.size()});
    }

    void schedule_bulk_chunked(std::size_t count, bulk_item_receiver_proxy& proxy,
                               std::span<std::byte> space) noexcept override {
        start_bulk({proxy, count, true, {space.data(), space.size()}});
    }

    void schedule_bulk_unchunked(std::size_t count, bulk_item_receiver_proxy& proxy,
                                 std::span<std::byte> space) noexcept override {
        start_bulk({proxy, count, false, {space.data(), space.size()}});
    }

private:
    static void start_bulk(const bulk_request& request) noexcept {
        if (request.space.size < sizeof(parallel_loop)) {
            kit::terminate_because("the default parallel backend was given too little scratch memory");
        }
        pool_context* pool = nullptr;
        if (std::exception_ptr error = kit::catch_exception([&] { pool = &DefaultPool::get(); })) {
            request.items.set_error(std::move(error));
        } else if (DefaultPool::is_running_here()) {
            pool->loops.run(request);
        } else {
            pool->loops.offer(request);
        }
    }
};

/// For an object that work may still use while static objects are being torn down.
template <class T>
union never_destroyed {
    constexpr never_destroyed() noexcept : object() {}
    ~never_destroyed() {}  // NOLINT(modernize-use-equals-default): the union would delete it
    T object;
};

/// Counts the source files whose statics have yet to be destroyed.
struct EX_PROCESS_WIDE backend_users {
    static inline std::atomic<int> count{0};
    static inline void (*after_last)() noexcept = nullptr;
};

/// This is a template, as are the functions that use it, so that only a program which calls those compiles
/// it.
template <class Deferred>
struct EX_PROCESS_WIDE backends {
    static parallel_scheduler_backend* builtin() noexcept {
        static constinit never_destroyed<pool_backend<default_pool>> kept;
        return &kept.object;
    }
    static std::shared_ptr<parallel_scheduler_backend>& replacement() noexcept {
        static constinit never_destroyed<std::shared_ptr<parallel_scheduler_backend>> kept;
        return kept.object;
    }

    /// Unlike a std::thread::id, it is not given to a later thread, which might be the backend's.
    static std::size_t this_thread_number() noexcept {
        static constinit std::atomic<std::size_t> numbered{0};
        static thread_local constinit std::size_t number = 0;
        if (number == 0) number = ++numbered;
        return number;
    }

    /// The last scheduler may be dropped on one of the backend's own threads, which its destructor would
    /// join. So unless this is the thread that set it, or the one that ends the program, a new thread
    /// destroys it.
    struct deleter {
        std::shared_ptr<parallel_scheduler_backend> backend;
        std::size_t setter = this_thread_number();

        void operator()(parallel_scheduler_backend* /*same*/) noexcept {
            if (setter == this_thread_number() || is_ending_here) return backend.reset();
            ++being_destroyed;
            const std::exception_ptr refusal = kit::catch_exception([this] {
                // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new): catch_exception handles it
                auto* kept = new std::shared_ptr(std::move(backend));  // with no thread, it has to stay
                std::thread([kept] {
                    delete kept;
                    --being_destroyed;
                }).detach();
            });
            if (refusal) --being_destroyed;
        }
    };

    static void swap_replacement(std::shared_ptr<parallel_scheduler_backend>& other) noexcept {
        free_at_fork<&lock, &unlock>::ensure();
        const std::lock_guard guard(replacement_lock);
        replacement().swap(other);
        backend_users::after_last = &restore_default;
        forks_before = detail::begin_counting_forks();
        was_ever_replaced.store(true, std::memory_order_relaxed);
    }

    static void restore_default() noexcept {
        const bool is_inherited = forks_before != detail::fork_count();
        is_ending_here = true;
        std::shared_ptr<parallel_scheduler_backend> last;
        swap_replacement(last);
        for (backoff waiting; !is_inherited && being_destroyed != 0;) waiting.pause();
    }

    static void lock() noexcept { replacement_lock.lock(); }
    static void unlock() noexcept { replacement_lock.unlock(); }

    static inline thread_local constinit bool is_ending_here = false;
    static inline std::atomic<int> being_destroyed{0};
    static inline unsigned forks_before = 0;

    static inline spin_lock replacement_lock;
    static inline atomic<bool> was_ever_replaced{false};  // spares the lock
};

/// Each source file has one of these, which is made before that file's own statics and so outlasts them. One
/// inline variable would not do: with Microsoft's ABI it is made after them.
struct backend_user {
    backend_user() noexcept { ++backend_users::count; }
    backend_user(backend_user&&) = delete;
    ~backend_user() {
        if (--backend_users::count == 0 && backend_users::after_last != nullptr) backend_users::after_last();
    }
};

#ifndef EX_IN_MODULE  // a module cannot export it, so ex.cppm has its own
static const backend_user this_file;
#endif

}  // namespace detail

namespace parallel_scheduler_replacement {

/// Has get_parallel_scheduler() use `backend` from now on; null brings back the default. Schedulers already
/// obtained keep theirs. This stands for replacing query_parallel_scheduler_backend at link time, which a
/// header-only library cannot offer.
template <class Deferred = void>
void set_parallel_scheduler_backend(std::shared_ptr<parallel_scheduler_backend> backend) {
    if (parallel_scheduler_backend* const given = backend.get())
        backend = {given, typename detail::backends<Deferred>::deleter{std::move(backend)}};
    detail::backends<Deferred>::swap_replacement(backend);
}

/// The backend that get_parallel_scheduler() uses.
template <class Deferred = void>
std::shared_ptr<parallel_scheduler_backend> query_parallel_scheduler_backend() {
    using backends = detail::backends<Deferred>;
    if (backends::was_ever_replaced.load(std::memory_order_relaxed)) {
        const std::lock_guard guard(backends::replacement_lock);
        if (backends::replacement()) return backends::replacement();
    }
    (void)detail::default_pool::get();  // so that a failure to start it is thrown from here

    // It owns nothing, so copying the scheduler touches no shared count.
    return {std::shared_ptr<parallel_scheduler_backend>(), backends::builtin()};
}

}  // namespace parallel_scheduler_replacement
}  // namespace ex
