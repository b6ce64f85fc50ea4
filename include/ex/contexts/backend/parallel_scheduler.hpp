// The process-wide parallel scheduler.
//
//     ex::sync_wait(ex::schedule(ex::get_parallel_scheduler()) | ex::bulk(ex::par, count, step));
#pragma once

#include <cstddef>
#include <memory>
#include <utility>

#include <ex/contexts/backend/parallel_backend.hpp>
#include <ex/contexts/backend/parallel_bulk.hpp>
#include <ex/contexts/erased/proxy_sender.hpp>

namespace ex {

class EX_PROCESS_WIDE parallel_scheduler;

/// The scheduler of the process-wide pool, or of the backend that has replaced it.
template <class Deferred = void>
[[nodiscard]] parallel_scheduler get_parallel_scheduler();

/// A handle to a parallel backend. Two are equal if their backend is the same object.
class EX_PROCESS_WIDE parallel_scheduler {
    using backend_pointer = std::shared_ptr<parallel_scheduler_replacement::parallel_scheduler_backend>;
    struct launch;

public:
    using scheduler_concept = scheduler_tag;
    static constexpr bool declares_errors_only_as_a_formality = true;

    detail::proxy_sender<launch> schedule() const noexcept;

    void start_bulk(const detail::bulk_request& request) const noexcept {
        const backend_pointer backend = backend_;
        if (request.chunked) {
            backend->schedule_bulk_chunked(request.count, request.items,
                                           {request.space.data, request.space.size});
        } else {
            backend->schedule_bulk_unchunked(request.count, request.items,
                                             {request.space.data, request.space.size});
        }
    }

    /// For the library's way back to a scheduler. Only the default backend's queue is known.
    template <std::same_as<parallel_scheduler> Self>
    static detail::context_queue queue_behind(const Self& self) noexcept {
        detail::pool_context* pool = nullptr;
        if (self.is_default()) (void)kit::catch_exception([&] { pool = &detail::default_pool::get(); });
        return pool != nullptr ? detail::queue_behind(kit::queue_scheduler(pool)) : detail::context_queue();
    }

    /// Only the default backend can tell.
    template <class Deferred = void>
    [[nodiscard]] bool running_in_this_thread(detail::if_unknown guess = {}) const noexcept {
        return is_default<Deferred>() ? detail::default_pool::is_running_here() : guess.answer;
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
    template <class Deferred>
    friend parallel_scheduler get_parallel_scheduler();

    explicit parallel_scheduler(backend_pointer backend) noexcept : backend_(std::move(backend)) {}

    template <class Deferred = void>
    [[nodiscard]] bool is_default() const noexcept {
        return backend_.get() == detail::backends<Deferred>::builtin();
    }

    backend_pointer backend_;
};

struct parallel_scheduler::launch {
    static constexpr bool can_fail = true;
    static constexpr std::size_t scratch_size = 128;
    parallel_scheduler scheduler;

    /// It holds the backend, because completing the proxy may destroy the last other handle.
    void operator()(detail::receiver_proxy& proxy, detail::scratch space) const noexcept {
        const backend_pointer backend = scheduler.backend_;
        backend->schedule(proxy, {space.data, space.size});
    }
};

inline detail::proxy_sender<parallel_scheduler::launch> parallel_scheduler::schedule() const noexcept {
    return {{*this}};
}

template <class Deferred>
parallel_scheduler get_parallel_scheduler() {
    return parallel_scheduler(parallel_scheduler_replacement::query_parallel_scheduler_backend<Deferred>());
}

}  // namespace ex
