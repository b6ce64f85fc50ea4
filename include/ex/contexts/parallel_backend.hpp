// The backend behind the parallel scheduler: the interface, the default, and how a program replaces it.
//
// The templates here have one instantiation each. They are templates so that a program which does not use
// the parallel scheduler does not compile it.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>

#include <ex/contexts/parallel_bulk.hpp>
#include <ex/contexts/proxy_sender.hpp>
#include <ex/contexts/receiver_proxy.hpp>
#include <ex/detail/config.hpp>
#include <ex/detail/spin_lock.hpp>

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

/// The default backend: a pool with one worker for each core.
template <class Backend, class Pool = pool_context, class Span = std::span<std::byte>>
class pool_backend final : public Backend {
public:
    void schedule(receiver_proxy& proxy, Span space) noexcept override {
        detail::run_for_proxy([this] { return schedule_sender<Pool>{&pool}; }, proxy,
                              {space.data(), space.size()});
    }
    void schedule_bulk_chunked(std::size_t count, bulk_item_receiver_proxy& proxy,
                               Span space) noexcept override {
        start_bulk({proxy, count, true, {space.data(), space.size()}});
    }
    void schedule_bulk_unchunked(std::size_t count, bulk_item_receiver_proxy& proxy,
                                 Span space) noexcept override {
        start_bulk({proxy, count, false, {space.data(), space.size()}});
    }

    Pool pool{detail::core_count()};

private:
    void start_bulk(const bulk_request& request) noexcept {
        if (request.space.size < sizeof(parallel_loop)) {
            detail::terminate_because("the default parallel backend was given too little scratch memory");
        }
        parallel_loop::start(pool, request);
    }
};

template <class Backend>
struct EX_PROCESS_WIDE backends {
    /// Never destroyed: work may still use it while static objects are being torn down.
    static pool_backend<Backend>& builtin() {
        static auto* const backend = new pool_backend<Backend>;
        builtin_if_made.store(backend, std::memory_order_relaxed);
        return *backend;
    }

    static std::shared_ptr<Backend>& replacement() {
        static std::shared_ptr<Backend> backend;
        return backend;
    }

    static inline spin_lock replacement_lock;
    static inline atomic<const Backend*> builtin_if_made{nullptr};  // only ever compared
};

}  // namespace detail

namespace parallel_scheduler_replacement {

/// Has get_parallel_scheduler() use `backend` from now on; null brings back the default. Schedulers already
/// obtained keep theirs. This stands for replacing query_parallel_scheduler_backend at link time, which a
/// header-only library cannot offer.
template <class Backend = parallel_scheduler_backend>
void set_parallel_scheduler_backend(std::type_identity_t<std::shared_ptr<Backend>> backend) noexcept {
    detail::backends<Backend>::replacement_lock.lock();
    detail::backends<Backend>::replacement().swap(backend);
    detail::backends<Backend>::replacement_lock.unlock();
}

/// The backend that get_parallel_scheduler() uses.
template <class Backend = parallel_scheduler_backend>
std::shared_ptr<Backend> query_parallel_scheduler_backend() {
    detail::backends<Backend>::replacement_lock.lock();
    std::shared_ptr<Backend> backend = detail::backends<Backend>::replacement();
    detail::backends<Backend>::replacement_lock.unlock();
    if (backend) return backend;
    // It owns nothing, so copying the scheduler touches no shared count.
    return {std::shared_ptr<Backend>(), &detail::backends<Backend>::builtin()};
}

}  // namespace parallel_scheduler_replacement
}  // namespace ex
