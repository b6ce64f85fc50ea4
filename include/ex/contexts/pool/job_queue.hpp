// The jobs of one worker.
#pragma once

#include <cstddef>
#include <mutex>
#include <utility>

#include <ex/detail/clock.hpp>
#include <ex/detail/config.hpp>
#include <ex/detail/intrusive_list.hpp>
#include <ex/detail/spin_lock.hpp>
#include <ex/detail/sync.hpp>
#include <ex/detail/turn_taking.hpp>
#include <ex/kit/storage.hpp>

namespace ex::detail {

/// One job in so many is chosen for fairness. Fewer would show in the cost of a job, and more in the delay.
inline constexpr unsigned fairness_interval = 16;

/// Jobs in a ring, through a link that belongs to it. With no ends to test for, it is quicker than an
/// intrusive_list, and unlike that it cannot be moved.
class job_ring {
public:
    job_ring() noexcept { link_.next = link_.previous = &link_; }

    [[nodiscard]] EX_HOT kit::job* newest() const noexcept { return link_.previous; }
    [[nodiscard]] kit::job* oldest() const noexcept { return link_.next; }

    EX_HOT void add_newest(kit::job& added) noexcept { insert(added, *link_.previous, link_); }
    EX_HOT static void add_below(kit::job& member, kit::job& added) noexcept {
        insert(added, *member.previous, member);
    }
    void add_oldest(kit::job& added) noexcept { insert(added, link_, *link_.next); }

    EX_HOT static kit::job& remove(kit::job& member) noexcept {
        member.previous->next = member.next;
        member.next->previous = member.previous;
        return member;
    }

private:
    EX_HOT static void insert(kit::job& added, kit::job& before, kit::job& after) noexcept {
        added.previous = &before;
        added.next = &after;
        before.next = after.previous = &added;
    }

    kit::job link_{nullptr};
};

/// What a look at a queue shows of woken work, from least to most.
enum class woken_work : unsigned char {
    none,     ///< none has come since the last look
    passing,  ///< some has, but the queue has been empty since then
    waiting,  ///< the queue has not been empty since an earlier look
};

/// Holds two kinds of job. Those that the worker queued itself run newest first: their data is still in
/// the cache, and recursive work stays depth-first, which bounds its memory. Those that arrived from
/// elsewhere run in order. A thief takes the oldest, which in recursive work is the biggest.
///
/// Thieves take only jobs that are on offer, and all of them are once the worker has forked one. Work that it
/// has woken is not, at first: its waker is mostly about to wait, and then both can stay on one core.
///
/// The lock is the worker's own, so it is contended only during a theft.
class alignas(cache_line) job_queue {
public:
    /// How long woken work may wait without a break before it is on offer. It is about what it costs to wake
    /// a thread, so a shorter wait would often end with the work no further on.
    static constexpr duration woken_wait = 25 * microsecond;

    /// Whether there are jobs on offer. Sequentially consistent, as is the store that makes it true: see
    /// idle_workers.
    [[nodiscard]] EX_HOT bool has_jobs() const noexcept { return has_jobs_.load(std::memory_order_seq_cst); }

    /// Queues `count` jobs that lie in a row.
    template <class Job>
    EX_HOT void push(Job* first, std::size_t count = 1) noexcept {
        const std::lock_guard guard(lock_);
        for (Job* each = first; each != first + count; ++each) own_.add_newest(*each);
        own_count_ += count;
        last_woken_ = nullptr;
        note_jobs();
    }

    /// Jobs that are woken one after another run in that order, before the older ones.
    EX_HOT void push_woken(kit::job& work, bool goes_first = false) noexcept {
        const std::lock_guard guard(lock_);
        last_woken_ != nullptr && !goes_first ? job_ring::add_below(*last_woken_, work)
                                              : own_.add_newest(work);
        if (!goes_first) last_woken_ = &work;
        if (own_count_++ == 0) first_seen_ = never;
        has_woken_ = true;
    }

    /// For an idle worker. It puts the jobs on offer if they have been waiting for long enough.
    woken_work look_at_woken(time_point now) noexcept {
        const std::lock_guard guard(lock_);
        const bool is_new = std::exchange(has_woken_, false);
        if (own_count_ == 0) return is_new ? woken_work::passing : woken_work::none;
        if (first_seen_ == never) return first_seen_ = now, woken_work::passing;
        if (now - first_seen_ >= woken_wait) note_jobs();
        return woken_work::waiting;
    }

    [[nodiscard]] std::size_t size() noexcept {
        const std::lock_guard guard(lock_);
        return own_count_ + arrival_count_;
    }

    /// Takes `count` jobs from elsewhere.
    void accept(intrusive_list<kit::job>& jobs, std::size_t count) noexcept {
        const std::lock_guard guard(lock_);
        arrivals_.append(jobs);
        arrival_count_ += count;
        note_jobs();
    }

    /// The worker's next job, or null.
    EX_HOT kit::job* pop() noexcept {
        const std::lock_guard guard(lock_);
        return own_count_ == 0 ? take_arrival() : take_own(own_.newest());
    }

    /// Pops the job if it is the one that pop() would give.
    EX_HOT bool take_back(kit::job& wanted) noexcept {
        const std::lock_guard guard(lock_);
        return own_.newest() == &wanted && take_own(&wanted) != nullptr;
    }

    bool has_arrivals() noexcept {
        const std::lock_guard guard(lock_);
        return !arrivals_.empty();
    }

    /// The oldest job from elsewhere, or null.
    kit::job* pop_arrival() noexcept {
        const std::lock_guard guard(lock_);
        return take_arrival();
    }

    /// The job at this address if it is among the worker's own, or null. Few are newer than one that is
    /// wanted.
    kit::job* pop_if_there(const kit::job* wanted) noexcept {
        const std::lock_guard guard(lock_);
        kit::job* each = own_.newest();
        for (std::size_t left = own_count_; left != 0; --left, each = each->previous) {
            if (each == wanted) return take_own(each);
        }
        return nullptr;
    }

    /// The oldest of the worker's own jobs, on offer or not, or else the oldest from elsewhere, or null.
    kit::job* pop_oldest() noexcept {
        const std::lock_guard guard(lock_);
        if (own_.oldest() != last_woken_) last_woken_ = nullptr;  // so what this job wakes goes on with it
        return own_count_ != 0 ? take_own(own_.oldest()) : take_arrival();
    }

    /// Whether it is time to run a job that pop() would keep waiting. The worker asks now and then.
    bool is_time_for_oldest() noexcept {
        const std::lock_guard guard(lock_);
        const turn_taking::choice chosen = turns_.look(own_count_);
        if (chosen == turn_taking::choice::send_newest_back) {
            own_.add_oldest(job_ring::remove(*own_.newest()));
            last_woken_ = nullptr;
        }
        return chosen == turn_taking::choice::oldest;
    }

    /// For a thief that has seen has_jobs(). Moves up to `most` of the oldest jobs to `taken`, but leaves the
    /// worker half of its own. Returns how many it moved. That is none if the lock is taken, unless the thief
    /// `must_wait`.
    std::size_t take_oldest(intrusive_list<kit::job>& taken, std::size_t most, bool must_wait) noexcept {
        if (must_wait) {
            lock_.lock();
        } else if (!lock_.try_lock_if_free()) {
            return 0;
        }
        const std::lock_guard guard(lock_, std::adopt_lock);
        const bool takes_arrivals = arrival_count_ != 0;
        const std::size_t offered = takes_arrivals ? arrival_count_ : (own_count_ + 1) / 2;
        const std::size_t count = offered < most ? offered : most;
        for (std::size_t left = count; left != 0; --left)
            taken.push_back(takes_arrivals ? take_arrival() : take_own(own_.oldest()));
        return count;
    }

private:
    EX_HOT void note_jobs() noexcept {
        if (!has_jobs_.load(std::memory_order_relaxed)) has_jobs_.store(true, std::memory_order_seq_cst);
    }

    EX_HOT void note_if_empty() noexcept {
        if (arrivals_.empty() && has_jobs_.load(std::memory_order_relaxed))
            has_jobs_.store(false, std::memory_order_relaxed);
    }

    EX_HOT kit::job* take_own(kit::job* work) noexcept {
        if (work == last_woken_) last_woken_ = work != own_.newest() ? work->next : nullptr;
        if (--own_count_ == 0) note_if_empty();
        return &job_ring::remove(*work);
    }

    kit::job* take_arrival() noexcept {
        kit::job* work = arrivals_.pop_front();
        if (work != nullptr) --arrival_count_;
        if (own_count_ == 0) note_if_empty();
        return work;
    }

    atomic<bool> has_jobs_{false};        // idle workers poll this, so it has a cache line to itself
    alignas(cache_line) spin_lock lock_;  // guards the rest, and writes to has_jobs_
    bool has_woken_ = false;
    job_ring own_;
    kit::job* last_woken_ = nullptr;  // this and all that are above it were woken
    intrusive_list<kit::job> arrivals_;
    std::size_t own_count_ = 0;
    time_point first_seen_ = never;
    turn_taking turns_;
    std::size_t arrival_count_ = 0;
};

}  // namespace ex::detail
