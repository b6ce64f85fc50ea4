// The process-wide parallel scheduler, and the backend behind it, which a program may replace.
//
//     ex::sync_wait(ex::schedule(ex::get_parallel_scheduler()) | ex::bulk(ex::par, count, step));
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <utility>

#include <ex/contexts/parallel_bulk.hpp>
#include <ex/contexts/proxy_sender.hpp>
#include <ex/contexts/receiver_proxy.hpp>
#include <ex/detail/config.hpp>
#include <ex/detail/spin_lock.hpp>

namespace ex {
namespace parallel_scheduler_replacement {

/// What runs the parallel scheduler's work. Each function completes its proxy exactly once, on one of the
/// backend's own threads, and may use the span as memory until then.
struct parallel_scheduler_backend {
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
using backend_pointer = std::shared_ptr<parallel_scheduler_backend>;

/// The default backend: a pool with one worker for each core.
class pool_backend final : public parallel_scheduler_backend {
public:
    void schedule(receiver_proxy& proxy, std::span<std::byte> space) noexcept override {
        detail::run_for_proxy([this] { return schedule_sender<pool_context>{&pool_}; }, proxy,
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

    pool_context& pool() noexcept { return pool_; }
    [[nodiscard]] bool owns_this_thread() const noexcept { return pool_.owns_this_thread(); }

private:
    void start_bulk(const bulk_request& request) noexcept {
        if (request.space.size < sizeof(parallel_loop)) {
            detail::terminate_because("the default parallel backend was given too little scratch memory");
        }
        parallel_loop::start(pool_, request);
    }

    pool_context pool_{detail::core_count()};
};

struct EX_PROCESS_WIDE backends {
    /// Never destroyed: work may still use it while static objects are being torn down.
    static pool_backend& builtin() {
        static auto* const backend = new pool_backend;
        return *backend;
    }

    static backend_pointer& replacement() {
        static backend_pointer backend;
        return backend;
    }

    static inline spin_lock replacement_lock;
    static inline atomic<const parallel_scheduler_backend*> builtin_if_made{nullptr};
};

}  // namespace detail

namespace parallel_scheduler_replacement {

/// Has get_parallel_scheduler() use `backend` from now on; null brings back the default. Schedulers already
/// obtained keep theirs. This stands for replacing query_parallel_scheduler_backend at link time, which a
/// header-only library cannot offer.
inline void set_parallel_scheduler_backend(std::shared_ptr<parallel_scheduler_backend> backend) noexcept {
    detail::backends::replacement_lock.lock();
    detail::backends::replacement().swap(backend);
    detail::backends::replacement_lock.unlock();
}

/// The backend that get_parallel_scheduler() uses.
inline std::shared_ptr<parallel_scheduler_backend> query_parallel_scheduler_backend() {
    detail::backends::replacement_lock.lock();
    detail::backend_pointer backend = detail::backends::replacement();
    detail::backends::replacement_lock.unlock();
    if (backend) return backend;
    detail::pool_backend* builtin = &detail::backends::builtin();
    detail::backends::builtin_if_made.store(builtin, std::memory_order_relaxed);
    // It owns nothing, so copying the scheduler touches no shared count.
    return {detail::backend_pointer(), builtin};
}

}  // namespace parallel_scheduler_replacement

/// A handle to a parallel backend. Two are equal if their backend is the same object.
class parallel_scheduler {
    struct launch;

public:
    using scheduler_concept = scheduler_tag;
    static constexpr bool declares_errors_only_as_a_formality = true;

    template <class Launch = launch>
    detail::proxy_sender<Launch> schedule() const noexcept {
        return {{*this}};
    }

    [[nodiscard]] bool running_in_this_thread() const noexcept {
        return backend_.get() == detail::backends::builtin_if_made.load(std::memory_order_relaxed) &&
               static_cast<const detail::pool_backend&>(*backend_).owns_this_thread();
    }

    // Each call holds the backend, because completing the proxy may destroy the last other handle.
    void start_bulk(const detail::bulk_request& request) const noexcept {
        const detail::backend_pointer backend = backend_;
        const std::span<std::byte> space(request.space.data, request.space.size);
        if (request.chunked) {
            backend->schedule_bulk_chunked(request.count, request.items, space);
        } else {
            backend->schedule_bulk_unchunked(request.count, request.items, space);
        }
    }

    static constexpr forward_progress_guarantee query(get_forward_progress_guarantee_t /*ask*/) noexcept {
        return forward_progress_guarantee::parallel;
    }
    [[nodiscard]] parallel_scheduler query(get_completion_scheduler_t<set_value_t> /*ask*/) const noexcept {
        return *this;
    }
    static constexpr detail::parallel_domain query(get_completion_domain_t<set_value_t> /*ask*/) noexcept {
        return {};
    }
    static constexpr detail::parallel_domain query(get_domain_t /*ask*/) noexcept { return {}; }

    bool operator==(const parallel_scheduler& other) const noexcept {
        return backend_.get() == other.backend_.get();
    }

private:
    friend parallel_scheduler get_parallel_scheduler();

    explicit parallel_scheduler(detail::backend_pointer backend) noexcept : backend_(std::move(backend)) {}

    detail::backend_pointer backend_;
};

struct parallel_scheduler::launch {
    static constexpr bool can_fail = true;
    static constexpr std::size_t scratch_size = 128;
    parallel_scheduler scheduler;

    void operator()(detail::receiver_proxy& proxy, detail::scratch space) const noexcept {
        const detail::backend_pointer backend = scheduler.backend_;
        backend->schedule(proxy, {space.data, space.size});
    }
};

/// The scheduler of the process-wide pool, or of the backend that has replaced it.
[[nodiscard]] inline parallel_scheduler get_parallel_scheduler() {
    return parallel_scheduler(parallel_scheduler_replacement::query_parallel_scheduler_backend());
}

}  // namespace ex
