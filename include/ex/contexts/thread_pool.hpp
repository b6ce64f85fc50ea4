// thread_pool runs work on a fixed number of threads. It is beyond the standard.
//
//     ex::thread_pool pool;
//     ex::sync_wait(ex::schedule(pool.get_scheduler()) | ex::bulk(ex::par, rows, blur));
//
// Each worker has its own queue and steals when that is empty; idle workers sleep. The parts are in pool/.
#pragma once

#include <concepts>
#include <cstddef>
#include <stdexcept>

#include <ex/contexts/parallel/parallel_bulk.hpp>
#include <ex/contexts/pool/pool_context.hpp>
#include <ex/detail/exceptions.hpp>
#include <ex/detail/usable_cores.hpp>
#include <ex/kit/queue_scheduler.hpp>

namespace ex {

/// A work-stealing pool. Its scheduler has timers, and runs bulk in parallel.
///
/// The destructor lets every started operation complete, with pending timers stopped, and then joins. That
/// includes a task of the pool that is awaiting something elsewhere.
class thread_pool {
public:
    using scheduler_type = kit::queue_scheduler<detail::pool_context>;

    /// How many jobs may be blocked in sync_wait, or be finishing after it, before a further call throws.
    static constexpr std::size_t max_blocked = detail::max_blocked_jobs;

    /// The most workers that a pool can have.
    static constexpr std::size_t max_size = 65'536;

    /// One worker for each core that the process may use.
    thread_pool() : thread_pool(detail::usable_cores()) {}

    /// Throws std::invalid_argument unless `workers` is from 1 to max_size, and std::system_error if a
    /// thread cannot be created.
    template <std::integral Count>
    explicit thread_pool(Count workers)
        : context_(new detail::pool_context(checked(static_cast<std::size_t>(workers)))) {}
    thread_pool(thread_pool&&) = delete;

    ~thread_pool() {
        if (context_->is_inherited()) {
            context_->abandon();
        } else {
            delete context_;
        }
    }

    [[nodiscard]] scheduler_type get_scheduler() noexcept { return scheduler_type(context_); }

    /// The number of workers.
    [[nodiscard]] std::size_t size() const noexcept { return context_->size(); }

private:
    static std::size_t checked(std::size_t workers) {
        if (workers == 0 || workers > max_size) {
            detail::throw_exception(std::invalid_argument("ex::thread_pool needs from 1 to 65536 workers"));
        }
        return workers;
    }

    detail::pool_context* context_;
};

}  // namespace ex
