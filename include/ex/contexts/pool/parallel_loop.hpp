// Spreading the items of a bulk operation over a pool's workers.
#pragma once

#include <cstddef>
#include <new>

#include <ex/contexts/pool/pool_context.hpp>
#include <ex/contexts/receiver_proxy.hpp>
#include <ex/detail/job.hpp>
#include <ex/detail/sync.hpp>

namespace ex::detail {

/// The loop is a single job. A worker that takes it queues it again for the next, and then claims chunks of
/// items until none is left. So it needs no memory for each worker, and idle workers join as they can.
class parallel_loop : job {
public:
    /// Builds the loop in the request's scratch memory and begins it.
    static void start(pool_context& pool, const bulk_request& request) noexcept {
        static_assert(sizeof(parallel_loop) <= bulk_scratch_size);
        auto* loop = ::new (static_cast<void*>(request.space.data)) parallel_loop(pool, request);
        if (pool.owns_this_thread()) {
            loop->run();
        } else {
            pool.submit(*loop);
        }
    }

private:
    parallel_loop(pool_context& pool, const bulk_request& request) noexcept
        : job(&take_part),
          pool_(pool),
          items_(request.items),
          count_(request.count),
          chunked_(request.chunked),
          usual_chunk_(1 + ((count_ - 1) / (pool.size() * chunks_per_worker))),
          places_left_((count_ < pool.size() ? count_ : pool.size())) {}

    static void take_part(job* self) noexcept {
        auto& loop = *static_cast<parallel_loop*>(self);
        loop.invite_another();
        loop.run_chunks();
        // Each worker releases its items' effects here, and the last one acquires them all.
        if (loop.taking_part_.fetch_sub(1, std::memory_order_acq_rel) == 1) loop.items_.set_value();
    }

    // Only the worker that holds the job is here, so places_left_ need not be atomic.
    void invite_another() noexcept {
        if (places_left_ <= 1 || claimed_.load(std::memory_order_relaxed) == count_) return;
        --places_left_;
        // The first invitation waits in this worker's queue, so a loop that is over in a moment stays on
        // one core. Once it has been taken up, the loop is a long one, and the rest should come at once.
        if (taking_part_.fetch_add(1, std::memory_order_relaxed) == 1) {
            pool_.submit(*this);
        } else {
            pool_.submit_to_inbox(*this);
        }
    }

    void run_chunks() noexcept {
        std::size_t begin = claimed_.load(std::memory_order_relaxed);
        bool alone = begin == 0;
        while (begin != count_) {
            const std::size_t end = begin + (chunked_ ? chunk_size(begin, alone) : 1);
            if (claimed_.compare_exchange_strong(begin, end, std::memory_order_relaxed)) {
                items_.execute(begin, end);
                begin = end;
            } else {
                alone = false;
            }
        }
    }

    /// Large while much is left, to keep the overhead low and let the body vectorise; small near the end,
    /// so that the workers finish together.
    [[nodiscard]] std::size_t chunk_size(std::size_t done, bool alone) const noexcept {
        const std::size_t left = count_ - done;
        std::size_t size = 0;
        if (alone) {
            // All that is done took less time than it takes another worker to turn up, so as much again is
            // safe.
            const std::size_t largest = within(done, usual_chunk_, count_ / (2 * chunks_per_worker));
            size = within(left / 2, 1 + (largest / 4), largest);
        } else {
            size = within(left / (2 * pool_.size()), 1 + (usual_chunk_ / 64), usual_chunk_);
        }
        if (size > vector_width) size -= size % vector_width;
        return size < left ? size : left;
    }

    /// `value`, but at most `high`, and then at least `low`.
    static std::size_t within(std::size_t value, std::size_t low, std::size_t high) noexcept {
        if (value > high) value = high;
        return value < low ? low : value;
    }

    static constexpr std::size_t chunks_per_worker = 8;
    static constexpr std::size_t vector_width = 16;

    pool_context& pool_;
    bulk_item_receiver_proxy& items_;
    std::size_t count_;
    bool chunked_;
    std::size_t usual_chunk_;
    std::size_t places_left_;
    atomic<std::size_t> claimed_{0};
    atomic<std::size_t> taking_part_{1};  // counts the job while it is queued, too
};

/// Runs bulk work on the pool that this thread belongs to, or right here if it belongs to none.
struct current_pool {
    static void start_bulk(const bulk_request& request) noexcept {
        if (pool_context::worker* worker = pool_context::worker::of_this_thread()) {
            parallel_loop::start(worker->pool, request);
        } else {
            request.run_here();
        }
    }
};

}  // namespace ex::detail
