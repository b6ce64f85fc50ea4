// The process-wide parallel scheduler.
//
//     ex::sync_wait(ex::schedule(ex::get_parallel_scheduler()) | ex::bulk(ex::par, count, step));
#pragma once

#include <cstddef>
#include <memory>
#include <utility>

#include <ex/contexts/erased/proxy_sender.hpp>
#include <ex/contexts/parallel/parallel_backend.hpp>
#include <ex/contexts/parallel/parallel_bulk.hpp>

namespace ex {
namespace detail {

/// A template only so that a program which does not use it does not compile it.
template <class Backend>
class EX_PROCESS_WIDE basic_parallel_scheduler {
    // Each call holds the backend, because completing the proxy may destroy the last other handle.
    struct launch {
        static constexpr bool can_fail = true;
        static constexpr std::size_t scratch_size = 128;
        basic_parallel_scheduler scheduler;

        void operator()(receiver_proxy& proxy, scratch space) const noexcept {
            const std::shared_ptr<Backend> backend = scheduler.backend_;
            backend->schedule(proxy, {space.data, space.size});
        }
    };

public:
    using scheduler_concept = scheduler_tag;
    static constexpr bool declares_errors_only_as_a_formality = true;

    static basic_parallel_scheduler current() {
        return basic_parallel_scheduler(
            parallel_scheduler_replacement::query_parallel_scheduler_backend<Backend>());
    }

    proxy_sender<launch> schedule() const noexcept { return {{*this}}; }

    void start_bulk(const bulk_request& request) const noexcept {
        const std::shared_ptr<Backend> backend = backend_;
        if (request.chunked) {
            backend->schedule_bulk_chunked(request.count, request.items,
                                           {request.space.data, request.space.size});
        } else {
            backend->schedule_bulk_unchunked(request.count, request.items,
                                             {request.space.data, request.space.size});
        }
    }

    /// Only the default backend can tell.
    [[nodiscard]] bool running_in_this_thread(if_unknown guess = {}) const noexcept {
        return backend_.get() == &backends<Backend>::builtin.backend ? default_pool::is_running_here()
                                                                     : guess.answer;
    }

    static constexpr forward_progress_guarantee query(get_forward_progress_guarantee_t /*ask*/) noexcept {
        return forward_progress_guarantee::parallel;
    }
    [[nodiscard]] basic_parallel_scheduler query(
        get_completion_scheduler_t<set_value_t> /*ask*/) const noexcept {
        return *this;
    }
    static constexpr parallel_domain query(get_completion_domain_t<set_value_t> /*ask*/) noexcept {
        return {};
    }
    static constexpr parallel_domain query(get_domain_t /*ask*/) noexcept { return {}; }

    bool operator==(const basic_parallel_scheduler& other) const noexcept {
        return backend_.get() == other.backend_.get();
    }

private:
    explicit basic_parallel_scheduler(std::shared_ptr<Backend> backend) noexcept
        : backend_(std::move(backend)) {}

    std::shared_ptr<Backend> backend_;
};

}  // namespace detail

/// A handle to a parallel backend. Two are equal if their backend is the same object.
using parallel_scheduler = detail::basic_parallel_scheduler<detail::parallel_scheduler_backend>;

/// The scheduler of the process-wide pool, or of the backend that has replaced it.
template <class Scheduler = parallel_scheduler>
[[nodiscard]] Scheduler get_parallel_scheduler() {
    return Scheduler::current();
}

}  // namespace ex
