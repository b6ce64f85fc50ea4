// Where the jobs and timers of shared work wait to be run.
//
// Shared work has no scheduler of its own, and cannot count on that of any one waiter, which may be blocked.
// So each job is offered to the schedulers of all its waiters, and runs on the first that is free.
//
// Shared work may itself wait for a share. The two are then joined into one group, so that a job at the end
// of a long chain reaches a real scheduler in one step.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <utility>

#include <ex/detail/pairing_heap.hpp>
#include <ex/detail/spin_lock.hpp>
#include <ex/kit/timer_queue.hpp>
#include <ex/sync/share/share_lender.hpp>

namespace ex::detail {

class share_group;
struct share_waiter;

/// One shared work, as its group sees it.
struct share_node {
    std::shared_ptr<share_group> group;
    intrusive_list<share_waiter> waiters{};
    std::uint64_t last_search = 0;
    share_node* next_to_search = nullptr;
};

struct share_waiter {
    share_lender<share_group> lender;
    share_node* outer;  ///< the shared work that this is a part of, if any; it then has nothing to lend
    share_waiter* next = nullptr;
    share_waiter* previous = nullptr;
};

/// A hop or a timer of the work `owner`.
struct shared_job : timer {
    shared_job(function* to_run, share_node* work) noexcept : timer(to_run), owner(work) {}
    share_node* owner;
};

class share_group : public std::enable_shared_from_this<share_group> {
    using lender = share_lender<share_group>;

public:
    /// Calls `action(whole, later)` under the lock of the whole group that this has become a part of. The
    /// members after join() are for such a function to call. The group may be gone on return.
    template <class Action>
    void change(Action action) noexcept {
        follow_ups later;
        share_group& whole = lock_whole();
        action(whole, later);
        follow_ups all;  // the lenders come first, since a job may take long
        whole.instruct_lenders(all);
        all.append(later);
        whole.lock_.unlock();

        const trampoline::wake_boundary boundary;
        while (kit::job* each = all.pop_front()) trampoline::run(*each);
    }

    /// The caller must follow this with a change().
    static void join(share_group& one, share_group& other) noexcept {
        for (bool is_done = false; !is_done;) {
            share_group* first = &one.lock_whole();
            first->lock_.unlock();
            share_group* second = &other.lock_whole();
            second->lock_.unlock();
            if (first == second) return;

            if (std::less<>()(second, first)) std::swap(first, second);
            const std::lock_guard outer(first->lock_);
            const std::lock_guard inner(second->lock_);
            is_done = !first->whole_ && !second->whole_;
            if (is_done) first->size_ < second->size_ ? second->absorb(*first) : first->absorb(*second);
        }
    }

    void add(share_waiter& added) noexcept {
        ++version_;
        if (added.outer == nullptr) add_lender(added.lender);
    }

    void remove(share_waiter& leaver, follow_ups& later) noexcept {
        if (leaver.outer == nullptr) remove_lender(leaver.lender);
        leaver.lender.leave(later);
    }

    void add_job(shared_job& added, bool is_urgent) noexcept {
        ++version_;
        (is_urgent ? due_ : jobs_).push_back(&added);
    }

    void add_timer(shared_job& added) noexcept {
        if (added.cancelled) return make_due(added);
        added.order = ++version_;
        added.queued = true;
        timers_.push(&added);
    }

    /// May come before add_timer(), or after the timer was due.
    void cancel_timer(shared_job& unwanted) noexcept {
        unwanted.cancelled = true;
        if (unwanted.queued) make_due(unwanted);
    }

    void take_due_timers(time_point now) noexcept {
        while (timers_.top() != nullptr && timers_.top()->deadline <= now) make_due(*timers_.top());
    }

    /// Has the first job run that `visitor` is waiting for. No other may use its thread, which can hold a
    /// lock.
    void take_job_for(lender& visitor, follow_ups& later) noexcept {
        for (intrusive_list<kit::job>* list : {&due_, &jobs_}) {
            for (kit::job* each = list->front(); each != nullptr; each = each->next) {
                if (waits_for(visitor, *static_cast<shared_job*>(each)->owner))
                    return later.push_back(list->remove(each));
            }
        }
        visitor.found_nothing = version_;
    }

    /// Null if no work of the group is running.
    [[nodiscard]] lender* some_lender() const noexcept { return lenders_.front(); }

private:
    share_group& lock_whole() noexcept {
        for (share_group* each = this;;) {
            each->lock_.lock();
            share_group* const larger = each->whole_.get();
            if (larger == nullptr) return *each;
            std::exchange(each, larger)->lock_.unlock();
        }
    }

    void absorb(share_group& part) noexcept {
        part.whole_ = shared_from_this();
        size_ += part.size_;
        version_ = 1 + (version_ < part.version_ ? part.version_ : version_);
        searches_ = searches_ < part.searches_ ? part.searches_ : searches_;
        due_.append(part.due_);
        jobs_.append(part.jobs_);
        while (timer* first = part.timers_.top()) {
            part.timers_.remove(first);
            timers_.push(first);
        }
        while (lender* first = part.lenders_.pop_front()) add_lender(*first);
    }

    // Of the lenders that have one scheduler and one clock, the first stands for all.

    [[nodiscard]] lender* first_like(const lender& wanted) const noexcept {
        lender* each = lenders_.front();
        while (each != nullptr && !each->is_like(wanted)) each = each->next;
        return each;
    }

    void add_lender(lender& added) noexcept {
        lender* const first = first_like(added);
        if (first == nullptr) return lenders_.push_back(&added);
        first->alike.push_back(&added);
        first->alike.append(added.alike);
    }

    void remove_lender(lender& leaver) noexcept {
        lender* const first = first_like(leaver);
        if (first != &leaver) return (void)first->alike.remove(&leaver);
        lenders_.remove(&leaver);
        if (lender* successor = leaver.alike.pop_back()) {
            successor->alike.append(leaver.alike);
            lenders_.push_back(successor);
        }
    }

    void make_due(timer& due) noexcept {
        if (std::exchange(due.queued, false)) timers_.remove(&due);
        ++version_;
        due_.push_back(&due);
    }

    void instruct_lenders(follow_ups& later) noexcept {
        bool has_clock = false;
        for (lender* each = lenders_.front(); each != nullptr && timers_.top() != nullptr;
             each = each->next) {
            if (each->has_clock) each->set_timer(timers_.top()->deadline, later);
            has_clock = has_clock || each->has_clock;
        }
        while (!has_clock && timers_.top() != nullptr) cancel_timer(*static_cast<shared_job*>(timers_.top()));

        if (due_.empty() && jobs_.empty()) return;
        for (lender* each = lenders_.front(); each != nullptr; each = each->next) {
            if (each->found_nothing != version_) each->visit(!due_.empty(), later);
        }
    }

    /// Whether a lender like this one waits for `work`, directly or through other shared work.
    bool waits_for(const lender& visitor, share_node& work) noexcept {
        if (lenders_.front()->next == nullptr) return true;
        ++searches_;
        work.next_to_search = nullptr;
        for (share_node* open = &work; open != nullptr;) {
            const share_node& node = *std::exchange(open, open->next_to_search);
            for (const share_waiter* each = node.waiters.front(); each != nullptr; each = each->next) {
                if (each->outer == nullptr) {
                    if (each->lender.is_like(visitor)) return true;
                } else if (std::exchange(each->outer->last_search, searches_) != searches_) {
                    each->outer->next_to_search = std::exchange(open, each->outer);
                }
            }
        }
        return false;
    }

    spin_lock lock_;                      // guards the rest, the nodes and their waiters
    std::shared_ptr<share_group> whole_;  // once this is set, the rest is no longer used
    std::size_t size_ = 1;                // the smaller joins the larger, so the way to the whole is short
    std::uint64_t version_ = 1;           // grows when a lender may have a new job to run
    std::uint64_t searches_ = 0;
    intrusive_list<lender> lenders_;
    intrusive_list<kit::job> due_;
    intrusive_list<kit::job> jobs_;
    pairing_heap<timer> timers_;
};

}  // namespace ex::detail
