// Spreading the items of a bulk operation over a pool's workers.
//
// A loop is put on the pool's list of open loops, where every idle worker sees it. Nothing in a queue refers
// to a loop, so a loop never waits for a job: it ends when its items are done.
#pragma once

#include <bit>
#include <cstddef>
#include <mutex>
#include <new>
#include <thread>
#include <utility>

#include <ex/contexts/backend/receiver_proxy.hpp>
#include <ex/detail/clock.hpp>
#include <ex/detail/config.hpp>
#include <ex/detail/intrusive_list.hpp>
#include <ex/detail/spin_lock.hpp>
#include <ex/detail/sync.hpp>
#include <ex/kit/blocking_wait.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/timer_queue.hpp>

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
    /// `workers` may take part from the start, and all the `pool_size` if it goes on for long.
    parallel_loop(const bulk_request& request, std::size_t workers, std::size_t pool_size) noexcept
        : items(request.items),
          openings(request.count < workers ? request.count : workers),
          later_openings((request.count < pool_size ? request.count : pool_size) - openings),
          largest_chunk_(request.chunked ? 1 + (request.count - 1) / (workers * chunks_per_worker) : 1) {
        whole_.end = request.count;
    }

    /// Without this call the loop has one part, for all its workers.
    void divide(spaced_loop_part* room) noexcept {
        parts = room;
        part_count_ = openings;
        const std::size_t longer = whole_.end % part_count_;
        for (std::size_t index = 0, end = 0; index != part_count_; ++index) {
            parts[index].begin.store(end, std::memory_order_relaxed);
            parts[index].end = end += whole_.end / part_count_ + (index < longer ? 1 : 0);
        }
    }

    /// Returns true when every item has been claimed, or false as soon as `must_leave()` after a chunk.
    template <class MustLeave>
    bool run_chunks(std::size_t worker, MustLeave must_leave) noexcept {
        if (parts == nullptr) return run_part(whole_, must_leave);
        for (std::size_t tried = 0; tried != part_count_; ++tried) {
            if (!run_part(parts[(worker + tried) % part_count_], must_leave)) return false;
        }
        return true;
    }

    bulk_item_receiver_proxy& items;
    spaced_loop_part* parts = nullptr;

    // These are under the lock of open_loops.
    std::size_t openings;
    std::size_t later_openings;
    bool has_met_timer = false;
    bool is_all_claimed = false;
    std::size_t taking_part = 0;
    parallel_loop* next = nullptr;
    parallel_loop* previous = nullptr;

private:
    /// A chunk cannot be shared once it has begun. So it is at most this fraction of a worker's share, and
    /// towards the end, where that decides how long the others stand idle, the same fraction of that.
    static constexpr std::size_t chunks_per_worker = 8;

    template <class MustLeave>
    bool run_part(loop_part& part, MustLeave must_leave) noexcept {
        std::size_t begin = part.begin.load(std::memory_order_relaxed);
        while (begin != part.end) {
            const std::size_t end = begin + chunk_size(part.end - begin);
            if (!part.begin.compare_exchange_strong(begin, end, std::memory_order_relaxed)) continue;
            items.execute(begin, end);
            begin = end;
            if (must_leave()) return false;
        }
        return true;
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

/// How many of these workers can run at the same time.
inline std::size_t cores_among(std::size_t workers) noexcept {
    const std::size_t cores = std::thread::hardware_concurrency();
    return cores != 0 && cores < workers ? cores : workers;
}

/// The loops that could use another worker. Any number of workers may run the job at once, and each then
/// takes part in one of the loops, if there still is one.
///
/// More workers than cores only slow a short loop down. But a pool is that large so that its work may block,
/// and so a timer lets the others in if the loop is still there a moment later.
template <class Pool>
class alignas(cache_line) open_loops : public kit::job {
public:
    open_loops(Pool& pool, std::size_t workers)
        : kit::job(&help),
          pool_(pool),
          cores_(detail::cores_among(workers)),
          room_(new spaced_loop_part[cores_]),
          later_(*this) {}
    ~open_loops() { delete[] room_; }

    /// Sequentially consistent, as is the store that makes it true: see idle_workers.
    [[nodiscard]] bool has_open() const noexcept { return has_open_.load(std::memory_order_seq_cst); }

    /// Begins a loop, in the request's scratch memory, and takes part in it. If the request `is_awaited`,
    /// every item has been claimed on return.
    void run(const bulk_request& request) noexcept {
        std::unique_lock guard(lock_);
        take_part(build(request), guard, request.is_awaited);
    }

    /// Begins a loop and leaves it to the workers.
    void offer(const bulk_request& request) noexcept {
        std::unique_lock guard(lock_);
        loops_.push_back(&build(request));
        publish_and_unlock(guard);
        pool_.idle.notify();
    }

private:
    struct later_timer : timer {
        explicit later_timer(open_loops& loops) noexcept : timer(&open_later_openings), owner(loops) {}

        open_loops& owner;
        bool is_set = false;
    };

    /// About a time slice, so that the threads which it wakes in vain cost little.
    static constexpr duration later = 1'000 * microsecond;

    static void open_later_openings(kit::job* fired) noexcept {
        open_loops& self = static_cast<later_timer*>(fired)->owner;
        std::unique_lock guard(self.lock_);
        self.later_.is_set = false;
        // A loop that the timer meets for the first time may only just have begun.
        for (parallel_loop* after = self.full_loops_.front(); after != nullptr;) {
            parallel_loop& loop = *std::exchange(after, after->next);
            if (!std::exchange(loop.has_met_timer, true)) continue;
            loop.openings = std::exchange(loop.later_openings, 0);
            self.loops_.push_back(self.full_loops_.remove(&loop));
        }
        self.publish_and_unlock(guard);
        help(&self);
    }

    intrusive_list<parallel_loop>& list_of(const parallel_loop& loop) noexcept {
        return loop.openings != 0 ? loops_ : full_loops_;
    }

    /// There is room for the parts of one loop. While several are running, the workers are spread over them
    /// anyway.
    parallel_loop& build(const bulk_request& request) noexcept {
        static_assert(sizeof(parallel_loop) <= bulk_scratch_size);
        auto* loop =
            ::new (static_cast<void*>(request.space.data)) parallel_loop(request, cores_, pool_.size());
        if (loop->openings > 1 && !std::exchange(is_room_taken_, true)) loop->divide(room_);
        return *loop;
    }

    void publish() noexcept {
        if (has_open_.load(std::memory_order_relaxed) == loops_.empty())
            has_open_.store(!loops_.empty(), std::memory_order_seq_cst);
    }

    void publish_and_unlock(std::unique_lock<spin_lock>& guard) noexcept {
        const bool must_set_timer = !full_loops_.empty() && !std::exchange(later_.is_set, true);
        publish();
        guard.unlock();
        if (must_set_timer)
            pool_.timers.add(later_, detail::current_time() + later, [this] { pool_.timers_changed(); });
    }

    static void help(kit::job* base) noexcept {
        auto& self = *static_cast<open_loops*>(base);
        std::unique_lock guard(self.lock_);
        if (parallel_loop* loop = self.loops_.pop_front()) self.take_part(*loop, guard);
    }

    /// The lock carries each worker's effects to the last one, which completes the loop.
    void take_part(parallel_loop& loop, std::unique_lock<spin_lock>& guard, bool must_stay = false) noexcept {
        ++loop.taking_part;
        const std::size_t wanted = --loop.openings;
        if (wanted + loop.later_openings != 0)
            list_of(loop).push_back(&loop);  // at the back, so loops take turns
        publish_and_unlock(guard);

        // With the one that each wakes as it ends its search, the number of helpers doubles at each step.
        pool_.idle.notify(wanted);
        const bool is_done =
            loop.run_chunks(Pool::index_of_this_thread(), [&] { return must_leave(must_stay); });
        guard.lock();
        if (list_of(loop).contains(&loop)) list_of(loop).remove(&loop);
        loop.is_all_claimed = loop.is_all_claimed || is_done;
        if (!loop.is_all_claimed) {
            ++loop.openings;
            loops_.push_back(&loop);
        }
        publish();
        const bool is_open = !loop.is_all_claimed;
        const bool is_last = --loop.taking_part == 0 && !is_open;
        if (is_last && loop.parts != nullptr) is_room_taken_ = false;
        guard.unlock();
        if (is_open) pool_.idle.notify();
        if (is_last) loop.items.set_value();
    }

    /// A due timer, an urgent job and a job from outside wait for one chunk at most. A worker that cannot
    /// leave has another thread see to the first two.
    bool must_leave(bool must_stay) noexcept {
        if (!pool_.has_urgent_work() && (must_stay || !pool_.inbox.has_posted())) return false;
        auto* const seat = Pool::own_seat_if_any();
        if (seat == nullptr) return false;
        if (must_stay || detail::driving_context() != &pool_) {
            (void)detail::prepare_to_block();
            return false;
        }
        seat->take_inbox();
        return true;
    }

    Pool& pool_;
    std::size_t cores_;
    spaced_loop_part* room_;
    atomic<bool> has_open_{false};
    spin_lock lock_;  // guards the rest, and writes to has_open_
    bool is_room_taken_ = false;
    intrusive_list<parallel_loop> loops_;
    intrusive_list<parallel_loop> full_loops_;  // that have later openings
    later_timer later_;
};

}  // namespace ex::detail
