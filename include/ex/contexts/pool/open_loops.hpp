// Spreading the items of a bulk operation over a pool's workers.
//
// A loop is put in the pool's loop_room, or else on a list, and every idle worker sees both. Nothing in a
// queue refers to a loop, so a loop never waits for a job: it ends when its items are done.
#pragma once

#include <cstddef>
#include <mutex>
#include <new>
#include <thread>
#include <utility>

#include <ex/contexts/backend/receiver_proxy.hpp>
#include <ex/contexts/pool/loop_room.hpp>
#include <ex/contexts/pool/parallel_loop.hpp>
#include <ex/detail/clock.hpp>
#include <ex/detail/config.hpp>
#include <ex/detail/intrusive_list.hpp>
#include <ex/detail/spin_lock.hpp>
#include <ex/detail/sync.hpp>
#include <ex/kit/blocking_wait.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/timer_queue.hpp>

namespace ex::detail {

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
        : kit::job(&help), pool_(pool), cores_(detail::cores_among(workers)), room_(cores_), later_(*this) {}

    /// Sequentially consistent, as are the stores that make it true: see idle_workers.
    [[nodiscard]] bool has_open() const noexcept {
        return room_.places() != 0 || has_listed_.load(std::memory_order_seq_cst);
    }

    /// Begins a loop, in the request's scratch memory, and takes part in it. If the request `is_awaited`,
    /// every item has been claimed on return.
    void run(const bulk_request& request) noexcept {
        std::unique_lock guard(lock_);
        take_opening(build(request), guard, request.is_awaited);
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
        if (self.has_open()) self.pool_.idle.notify();
    }

    intrusive_list<parallel_loop>& list_of(const parallel_loop& loop) noexcept {
        return loop.openings != 0 ? loops_ : full_loops_;
    }

    /// One room is enough, since the workers are spread out anyway while several loops are running. A loop
    /// does not get it while others are on the list, for it would take their helpers.
    parallel_loop& build(const bulk_request& request) noexcept {
        static_assert(sizeof(parallel_loop) <= bulk_scratch_size);
        auto* loop =
            ::new (static_cast<void*>(request.space.data)) parallel_loop(request, cores_, pool_.size());
        if (loop->openings > 1 && loops_.empty() && room_.is_vacant()) room_.occupy(*loop);
        return *loop;
    }

    void publish() noexcept {
        if (has_listed_.load(std::memory_order_relaxed) == loops_.empty())
            has_listed_.store(!loops_.empty(), std::memory_order_seq_cst);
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
        if (parallel_loop* loop = self.room_.take_place()) return self.take_part(*loop);
        if (!self.has_listed_.load(std::memory_order_relaxed)) return;
        std::unique_lock guard(self.lock_);
        if (parallel_loop* loop = self.loops_.pop_front()) self.take_opening(*loop, guard);
    }

    void take_opening(parallel_loop& loop, std::unique_lock<spin_lock>& guard,
                      bool must_stay = false) noexcept {
        loop.add_holds(1);
        const std::size_t openings = --loop.openings;
        if (openings + loop.later_openings != 0)
            list_of(loop).push_back(&loop);  // at the back, so loops take turns
        publish_and_unlock(guard);
        take_part(loop, openings, must_stay);
    }

    /// The caller has a hold on the loop, which this releases.
    void take_part(parallel_loop& loop, std::size_t openings = 0, bool must_stay = false) noexcept {
        // With the one that each wakes as it ends its search, the number of helpers doubles at each step.
        pool_.idle.notify(openings + room_.places());
        std::size_t holds = 1;
        if (!loop.run_chunks(Pool::index_of_this_thread(), [&] { return must_leave(must_stay); })) {
            add_opening(loop);
        } else if (loop.try_to_close()) {
            holds += 1 + withdraw(loop);
        }
        if (!loop.release_holds(holds)) return;
        if (loop.is_divided()) room_.vacate();
        loop.items.set_value();
    }

    /// For a worker that leaves early, so that another takes over.
    void add_opening(parallel_loop& loop) noexcept {
        std::unique_lock guard(lock_);
        if (loop.is_closed()) return;
        unlist(loop);
        ++loop.openings;
        loops_.push_back(&loop);
        publish_and_unlock(guard);
        pool_.idle.notify();
    }

    /// Lets no more workers in. Returns the holds of the places that were not taken.
    std::size_t withdraw(parallel_loop& loop) noexcept {
        const std::size_t holds = loop.is_divided() ? room_.take_all_places() : 0;
        const std::lock_guard guard(lock_);
        unlist(loop);
        publish();
        return holds;
    }

    void unlist(parallel_loop& loop) noexcept {
        if (list_of(loop).contains(&loop)) list_of(loop).remove(&loop);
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
    atomic<bool> has_listed_{false};
    loop_room room_;
    spin_lock lock_;  // guards the rest, writes to has_listed_, and occupying the room
    intrusive_list<parallel_loop> loops_;
    intrusive_list<parallel_loop> full_loops_;  // that have later openings
    later_timer later_;
};

}  // namespace ex::detail
