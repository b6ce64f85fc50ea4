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
#include <string_view>
#include <utility>

#include <ex/contexts/backend/parallel_bulk.hpp>
#include <ex/contexts/pool/pool_context.hpp>
#include <ex/contexts/threads/configured_threads.hpp>
#include <ex/detail/exceptions.hpp>
#include <ex/detail/usable_cores.hpp>
#include <ex/kit/queue_scheduler.hpp>

namespace ex {

/// What can be chosen about a pool's threads.
struct thread_pool_options {
    std::size_t workers = detail::usable_cores();
    std::string_view name{};     ///< of up to 10 bytes; the threads are called NAME-0, NAME-1 and so on
    std::size_t stack_size = 0;  ///< in bytes; zero is the system's default
};

/// A work-stealing pool. Its scheduler has timers, and runs bulk in parallel.
///
/// The destructor lets every started operation complete, with pending timers stopped, and then joins. That
/// includes a task of the pool that is awaiting something elsewhere. A timeout stays in force meanwhile.
class thread_pool {
public:
    using scheduler_type = kit::queue_scheduler<detail::pool_context>;
    using priority_scheduler_type = kit::queue_scheduler<detail::priority_level<detail::pool_context>>;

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
    /// Each thread of the pool calls `on_start` before its first job and `on_end` after its last, with its
    /// number if they take that. Throws as above, and std::invalid_argument for an option out of range.
    template <detail::thread_hook OnStart = detail::no_hook, detail::thread_hook OnEnd = detail::no_hook>
    explicit thread_pool(const thread_pool_options& options, OnStart on_start = {}, OnEnd on_end = {})
        : maker_(new detail::configured_threads<OnStart, OnEnd>(options.name, options.stack_size,
                                                                std::move(on_start), std::move(on_end))) {
        detail::rollback on_failure([this] { delete maker_; });
        context_ = new detail::pool_context(checked(options.workers), maker_);
        on_failure.dismiss();
    }

    thread_pool(thread_pool&&) = delete;

    ~thread_pool() {
        if (context_->is_inherited()) {
            context_->abandon();
        } else {
            delete context_;
            delete maker_;
        }
    }

    [[nodiscard]] scheduler_type get_scheduler() noexcept { return scheduler_type(context_); }

    /// A scheduler whose jobs have this priority. Those of the one above are normal.
    [[nodiscard]] priority_scheduler_type get_scheduler(priority level) noexcept {
        return priority_scheduler_type(&context_->level(level));
    }

    /// The number of workers.
    [[nodiscard]] std::size_t size() const noexcept { return context_->size(); }

    /// The pool's load at about this moment. Any thread may ask.
    [[nodiscard]] thread_pool_stats stats() const noexcept { return context_->stats(); }

private:
    static std::size_t checked(std::size_t workers) {
        if (workers == 0 || workers > max_size) {
            detail::throw_exception(std::invalid_argument("ex::thread_pool needs from 1 to 65536 workers"));
        }
        return workers;
    }

    detail::thread_maker* maker_ = nullptr;
    detail::pool_context* context_ = nullptr;
};

}  // namespace ex
