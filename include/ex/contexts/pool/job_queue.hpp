// The jobs of one worker.
#pragma once

#include <cstddef>
#include <mutex>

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

/// Holds two kinds of job. Those that the worker queued itself run newest first: their data is still in
/// the cache, and recursive work stays depth-first, which bounds its memory. Those that arrived from
/// elsewhere run in order. A thief takes the oldest, which in recursive work is the biggest.
///
/// The lock is the worker's own, so it is contended only during a theft.
class alignas(cache_line) job_queue {
public:
    /// Sequentially consistent, as is the store that makes it true: see idle_workers.
    [[nodiscard]] EX_HOT bool has_jobs() const noexcept { return has_jobs_.load(std::memory_order_seq_cst); }

    /// Queues `count` jobs that lie in a row.
    template <class Job>
    EX_HOT void push(Job* first, std::size_t count = 1) noexcept {
        const std::lock_guard guard(lock_);
        for (Job* each = first; each != first + count; ++each) own_.add_newest(*each);
        own_count_ += count;
        note_jobs();
    }

    void accept(intrusive_list<kit::job>& jobs) noexcept {
        const std::lock_guard guard(lock_);
        arrivals_.append(jobs);
        note_jobs();
    }

    /// The worker's next job, or null.
    EX_HOT kit::job* pop() noexcept {
        if (!has_jobs()) return nullptr;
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

    /// The oldest of the worker's own jobs, or null.
    kit::job* pop_oldest() noexcept {
        const std::lock_guard guard(lock_);
        return own_count_ != 0 ? take_own(own_.oldest()) : nullptr;
    }

    /// Whether it is time to run a job that pop() would keep waiting. The worker asks now and then.
    bool is_time_for_oldest() noexcept {
        const std::lock_guard guard(lock_);
        const turn_taking::choice chosen = turns_.look(own_count_);
        if (chosen == turn_taking::choice::send_newest_back)
            own_.add_oldest(job_ring::remove(*own_.newest()));
        return chosen == turn_taking::choice::oldest;
    }

    /// Moves up to `most` of the oldest jobs to `taken`, but leaves the worker half of its own.
    void take_oldest(intrusive_list<kit::job>& taken, std::size_t most) noexcept {
        if (!has_jobs()) return;
        const std::lock_guard guard(lock_);
        if (!arrivals_.empty()) {
            for (; most != 0 && !arrivals_.empty(); --most) taken.push_back(take_arrival());
        } else {
            for (std::size_t half = (own_count_ + 1) / 2; most != 0 && half != 0; --most, --half) {
                taken.push_back(take_own(own_.oldest()));
            }
        }
    }

private:
    EX_HOT void note_jobs() noexcept {
        if (!has_jobs_.load(std::memory_order_relaxed)) has_jobs_.store(true, std::memory_order_seq_cst);
    }

    EX_HOT kit::job* take_own(kit::job* work) noexcept {
        if (--own_count_ == 0 && arrivals_.empty()) has_jobs_.store(false, std::memory_order_relaxed);
        return &job_ring::remove(*work);
    }

    kit::job* take_arrival() noexcept {
        kit::job* work = arrivals_.pop_front();
        if (own_count_ == 0 && arrivals_.empty()) has_jobs_.store(false, std::memory_order_relaxed);
        return work;
    }

    atomic<bool> has_jobs_{false};
    spin_lock lock_;  // guards the rest, and writes to has_jobs_
    job_ring own_;
    intrusive_list<kit::job> arrivals_;
    std::size_t own_count_ = 0;
    turn_taking turns_;
};

}  // namespace ex::detail
