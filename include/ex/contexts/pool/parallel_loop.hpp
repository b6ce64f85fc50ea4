// Spreading the items of a bulk operation over a pool's workers.
//
// A loop is put on the pool's list of open loops, where every idle worker sees it. Nothing in a queue refers
// to a loop, so a loop never waits for a job: it ends when its items are done.
#pragma once

#include <bit>
#include <cstddef>
#include <mutex>
#include <new>
#include <utility>

#include <ex/contexts/parallel/receiver_proxy.hpp>
#include <ex/detail/config.hpp>
#include <ex/detail/intrusive_list.hpp>
#include <ex/detail/spin_lock.hpp>
#include <ex/detail/sync.hpp>
#include <ex/kit/storage.hpp>

namespace ex::detail {

/// The items of a loop's part that nobody has claimed.
struct loop_part {
    atomic<std::size_t> begin{0};
    std::size_t end = 0;
};

struct alignas(cache_line) spaced_loop_part : loop_part {};

/// The items of one loop, in a part for each worker. A worker claims chunks of its own part, and then helps
/// with the others. So it seldom touches another's counter, and has the same items in its cache in the next
/// round.
class parallel_loop {
public:
    parallel_loop(const bulk_request& request, std::size_t workers) noexcept
        : items(request.items),
          places_left(request.count < workers ? request.count : workers),
          largest_chunk_(request.chunked ? 1 + (request.count - 1) / (workers * chunks_per_worker) : 1) {
        whole_.end = request.count;
    }

    /// Without this call the loop has one part, for all its workers.
    void divide(spaced_loop_part* room) noexcept {
        parts = room;
        part_count_ = places_left;
        const std::size_t longer = whole_.end % part_count_;
        for (std::size_t index = 0, end = 0; index != part_count_; ++index) {
            parts[index].begin.store(end, std::memory_order_relaxed);
            parts[index].end = end += whole_.end / part_count_ + (index < longer ? 1 : 0);
        }
    }

    void run_chunks(std::size_t worker) noexcept {
        if (parts == nullptr) return run_part(whole_);
        for (std::size_t step = 0; step != part_count_; ++step)
            run_part(parts[(worker + step) % part_count_]);
    }

    bulk_item_receiver_proxy& items;
    spaced_loop_part* parts = nullptr;

    // These are under the lock of open_loops.
    std::size_t places_left;
    std::size_t taking_part = 0;
    parallel_loop* next = nullptr;
    parallel_loop* previous = nullptr;

private:
    /// A chunk cannot be shared once it has begun. So it is at most this fraction of a worker's share, and
    /// towards the end, where that decides how long the others stand idle, the same fraction of that.
    static constexpr std::size_t chunks_per_worker = 8;

    void run_part(loop_part& part) noexcept {
        std::size_t begin = part.begin.load(std::memory_order_relaxed);
        while (begin != part.end) {
            const std::size_t end = begin + chunk_size(part.end - begin);
            if (!part.begin.compare_exchange_strong(begin, end, std::memory_order_relaxed)) continue;
            items.execute(begin, end);
            begin = end;
        }
    }

    /// A power of two, which suits a body that is vectorised.
    [[nodiscard]] std::size_t chunk_size(std::size_t left) const noexcept {
        if (left <= largest_chunk_ / chunks_per_worker) return left;
        const std::size_t half = (left + 1) / 2;
        return std::bit_floor(half < largest_chunk_ ? half : largest_chunk_);
    }

    std::size_t largest_chunk_;
    std::size_t part_count_ = 1;
    loop_part whole_;
};

/// The loops that could use another worker. Any number of workers may run the job at once, and each then
/// takes part in one of the loops, if there still is one.
template <class Pool>
class alignas(cache_line) open_loops : public kit::job {
public:
    open_loops(Pool& pool, std::size_t workers)
        : kit::job(&help), pool_(pool), room_(new spaced_loop_part[workers]) {}
    ~open_loops() { delete[] room_; }

    /// Sequentially consistent, as is the store that makes it true: see idle_workers.
    [[nodiscard]] bool has_open() const noexcept { return has_open_.load(std::memory_order_seq_cst); }

    /// Begins a loop, in the request's scratch memory, and takes part in it. On return every item has been
    /// claimed.
    void run(const bulk_request& request) noexcept {
        std::unique_lock guard(lock_);
        take_part(build(request), guard);
    }

    /// Begins a loop and leaves it to the workers.
    void offer(const bulk_request& request) noexcept {
        std::unique_lock guard(lock_);
        loops_.push_back(&build(request));
        publish();
        guard.unlock();
        pool_.idle.notify();
    }

private:
    /// There is room for the parts of one loop. While several are running, the workers are spread over them
    /// anyway.
    parallel_loop& build(const bulk_request& request) noexcept {
        static_assert(sizeof(parallel_loop) <= bulk_scratch_size);
        auto* loop = ::new (static_cast<void*>(request.space.data)) parallel_loop(request, pool_.size());
        if (loop->places_left > 1 && !std::exchange(is_room_taken_, true)) loop->divide(room_);
        return *loop;
    }

    void publish() noexcept {
        if (has_open_.load(std::memory_order_relaxed) == loops_.empty())
            has_open_.store(!loops_.empty(), std::memory_order_seq_cst);
    }

    static void help(kit::job* base) noexcept {
        auto& self = *static_cast<open_loops*>(base);
        std::unique_lock guard(self.lock_);
        if (parallel_loop* loop = self.loops_.pop_front()) self.take_part(*loop, guard);
    }

    /// The lock carries each worker's effects to the last one, which completes the loop.
    void take_part(parallel_loop& loop, std::unique_lock<spin_lock>& guard) noexcept {
        ++loop.taking_part;
        const std::size_t wanted = --loop.places_left;
        if (wanted != 0) loops_.push_back(&loop);  // at the back, so that several loops take turns
        publish();
        guard.unlock();

        // With the one that each wakes as it ends its search, the number of helpers doubles at each step.
        pool_.idle.notify(wanted);
        loop.run_chunks(Pool::index_of_this_thread());

        guard.lock();
        if (loops_.contains(&loop)) loops_.remove(&loop);
        publish();
        const bool is_last = --loop.taking_part == 0;
        if (is_last && loop.parts != nullptr) is_room_taken_ = false;
        guard.unlock();
        if (is_last) loop.items.set_value();
    }

    Pool& pool_;
    spaced_loop_part* room_;
    atomic<bool> has_open_{false};
    spin_lock lock_;  // guards the rest, and writes to has_open_
    bool is_room_taken_ = false;
    intrusive_list<parallel_loop> loops_;
};

}  // namespace ex::detail
