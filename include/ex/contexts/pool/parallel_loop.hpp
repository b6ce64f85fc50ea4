// Spreading the items of a bulk operation over a pool's workers.
//
// A loop is put on the pool's list of open loops, and workers are invited by one job that belongs to the
// pool. Nothing in a queue refers to a loop, so a loop never waits for a job: it ends when its items are
// done.
#pragma once

#include <cstddef>
#include <mutex>
#include <new>

#include <ex/contexts/parallel/receiver_proxy.hpp>
#include <ex/detail/intrusive_list.hpp>
#include <ex/detail/spin_lock.hpp>
#include <ex/detail/sync.hpp>
#include <ex/kit/storage.hpp>

namespace ex::detail {

/// The items of one loop. Each worker that takes part claims chunks of them until none is left.
class parallel_loop {
public:
    parallel_loop(const bulk_request& request, std::size_t workers) noexcept
        : items(request.items),
          places_left(request.count < workers ? request.count : workers),
          workers_(workers),
          count_(request.count),
          chunked_(request.chunked),
          usual_chunk_(1 + ((count_ - 1) / (workers * chunks_per_worker))) {}

    void run_chunks() noexcept {
        std::size_t begin = claimed_.load(std::memory_order_relaxed);
        bool alone = begin == 0;
        while (begin != count_) {
            const std::size_t end = begin + (chunked_ ? chunk_size(begin, alone) : 1);
            if (claimed_.compare_exchange_strong(begin, end, std::memory_order_relaxed)) {
                items.execute(begin, end);
                begin = end;
            } else {
                alone = false;
            }
        }
    }

    bulk_item_receiver_proxy& items;

    // These are under the lock of open_loops.
    std::size_t places_left;
    std::size_t taking_part = 0;
    parallel_loop* next = nullptr;
    parallel_loop* previous = nullptr;

private:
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
            size = within(left / (2 * workers_), 1 + (usual_chunk_ / 64), usual_chunk_);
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

    std::size_t workers_;
    std::size_t count_;
    bool chunked_;
    std::size_t usual_chunk_;
    atomic<std::size_t> claimed_{0};
};

/// The loops that could use another worker. The job is the invitation, which is queued at most once.
template <class Pool>
class open_loops : kit::job {
public:
    explicit open_loops(Pool& pool) noexcept : kit::job(&accept_invitation), pool_(pool) {}

    /// Begins a loop, in the request's scratch memory, and takes part in it. On return every item has been
    /// claimed. The first invitation waits in this worker's queue, so a very short loop stays on one core.
    void run(const bulk_request& request) noexcept {
        parallel_loop& loop = build(request);
        std::unique_lock guard(lock_);
        admit_to(loop);
        if (unlock_and_must_invite(guard)) pool_.submit(*this);
        take_part(loop);
    }

    /// Begins a loop and leaves it to the workers.
    void offer(const bulk_request& request) noexcept {
        parallel_loop& loop = build(request);
        std::unique_lock guard(lock_);
        loops_.push_back(&loop);
        if (unlock_and_must_invite(guard)) pool_.submit(*this);
    }

private:
    parallel_loop& build(const bulk_request& request) const noexcept {
        static_assert(sizeof(parallel_loop) <= bulk_scratch_size);
        return *::new (static_cast<void*>(request.space.data)) parallel_loop(request, pool_.size());
    }

    /// The loop goes to the back of the list, so that several loops take turns.
    void admit_to(parallel_loop& loop) noexcept {
        ++loop.taking_part;
        if (--loop.places_left != 0) loops_.push_back(&loop);
    }

    bool unlock_and_must_invite(std::unique_lock<spin_lock>& guard) noexcept {
        const bool must_invite = !is_queued_ && !loops_.empty();
        is_queued_ = is_queued_ || must_invite;
        guard.unlock();
        return must_invite;
    }

    static void accept_invitation(kit::job* invitation) noexcept {
        auto& self = *static_cast<open_loops*>(invitation);
        std::unique_lock guard(self.lock_);
        self.is_queued_ = false;
        parallel_loop* loop = self.loops_.pop_front();
        if (loop != nullptr) self.admit_to(*loop);
        // A loop that has found one helper is a long one, and the rest should come at once.
        if (self.unlock_and_must_invite(guard)) self.pool_.submit_to_inbox(self);
        if (loop != nullptr) self.take_part(*loop);
    }

    /// The lock carries each worker's effects to the last one, which completes the loop.
    void take_part(parallel_loop& loop) noexcept {
        loop.run_chunks();
        std::unique_lock guard(lock_);
        if (loops_.contains(&loop)) loops_.remove(&loop);
        const bool is_last = --loop.taking_part == 0;
        guard.unlock();
        if (is_last) loop.items.set_value();
    }

    Pool& pool_;
    spin_lock lock_;  // guards the rest
    bool is_queued_ = false;
    intrusive_list<parallel_loop> loops_;
};

}  // namespace ex::detail
