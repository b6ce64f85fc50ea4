// The work of a `share` and its waiters, whatever their types.
//
// The work belongs to no one waiter, since any may leave, and take its run_loop with it. So whenever the work
// needs a scheduler or a clock, it borrows that of the waiter who came first. A waiter that leaves cancels
// the timers on its clock, which are then set again on another's, and completes once nothing is borrowed from
// it.
#pragma once

#include <cstddef>
#include <mutex>
#include <utility>

#include <ex/contexts/erased/erased_env.hpp>
#include <ex/detail/intrusive_list.hpp>
#include <ex/detail/spin_lock.hpp>
#include <ex/detail/trampoline.hpp>
#include <ex/kit/children.hpp>
#include <ex/kit/claim.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/user_code.hpp>
#include <ex/stop/inplace_stop_token.hpp>
#include <ex/stop/token_deadline.hpp>

namespace ex::detail {

class shared_work;

/// Its job runs when the waiter is free to complete.
class share_waiter : public kit::job {
public:
    share_waiter(function* on_free, task_scheduler start, any_scheduler time, shared_work* around) noexcept
        : job(on_free), scheduler(std::move(start)), clock(std::move(time)), outer_(around) {}

    /// Stopped when the waiter wants its clock back.
    [[nodiscard]] inplace_stop_token recall_token() const noexcept { return recall_.get_token(); }

    /// Ends a loan from shared_work::borrow(). The waiter may be gone on return.
    void give_back() noexcept {
        if (!loans_.arrive()) return;
        const trampoline::wake_boundary boundary;
        trampoline::run(*this);
    }

    task_scheduler scheduler;
    any_scheduler clock;
    claim own_claim;
    bool gets_result = false;
    bool is_on_scheduler = false;  ///< known to be so of the thread that frees it

private:
    friend shared_work;

    void leave(bool is_there) noexcept {
        recall_.request_stop();
        if (loans_.is_last()) is_on_scheduler = is_there;
        give_back();
    }

    shared_work* outer_;  // the share whose work this waiter is part of, if any
    inplace_stop_source recall_;
    kit::countdown loans_{1};  // and one for being in the list
};

/// Its job starts the work. From then until the result is there, it has at least one waiter.
class shared_work : public kit::job {
public:
    using job::job;

    [[nodiscard]] inplace_stop_token stop_token() const noexcept { return stop_.get_token(); }

    /// False if the waiter need not wait. Otherwise it may be gone on return. A waiter whose `token` is
    /// stopped does not join, and so does not start work that nobody wants.
    template <class Token>
    [[nodiscard]] bool join(share_waiter& added, const Token& token, bool may_be_elsewhere) noexcept {
        std::unique_lock guard(lock_);
        if (detail::is_known_to_stop(token)) return false;
        if (is_done_) {
            added.gets_result = added.own_claim.take();
            return false;
        }
        waiters_.push_back(&added);
        if (++waiters_ever_ != 1) return true;
        may_start_elsewhere = may_be_elsewhere;
        guard.unlock();
        trampoline::run(*this);
        return true;
    }

    /// For a waiter's stop callback. The last waiter stays, and passes the request on to the work.
    relayed_request cancel(share_waiter& unwanted) noexcept {
        std::unique_lock guard(lock_);
        if (is_done_ || !waiters_.contains(&unwanted)) return relayed_request();
        if (waiters_.front()->next == nullptr) return relayed_request(&stop_);
        waiters_.remove(&unwanted);
        guard.unlock();
        unwanted.leave(false);
        return relayed_request();
    }

    /// Call when the result is there. This object may be gone on return.
    void finish(bool is_on_scheduler) noexcept {
        std::unique_lock guard(lock_);
        is_done_ = true;
        intrusive_list<kit::job> served = std::exchange(waiters_, {});
        const bool has_had_one_waiter = waiters_ever_ == 1;
        guard.unlock();
        while (auto* waiter = static_cast<share_waiter*>(served.pop_front())) {
            waiter->gets_result = waiter->own_claim.take();
            waiter->leave(is_on_scheduler && has_had_one_waiter);
        }
    }

    /// A waiter with a scheduler of its own, which stays until give_back(). If the first waiter is itself
    /// part of shared work, this goes on outwards, in a loop and never without a lock that keeps the next one
    /// alive.
    share_waiter& borrow() noexcept {
        std::unique_lock guard(lock_);
        share_waiter* lender = first_waiter();
        while (shared_work* outer = lender->outer_) {
            std::unique_lock outer_guard(outer->lock_);
            guard.swap(outer_guard);
            lender = outer->first_waiter();
        }
        lender->loans_.add();
        return *lender;
    }

    bool may_start_elsewhere = false;

private:
    share_waiter* first_waiter() const noexcept {
        if (waiters_.empty())
            kit::terminate_because("the scheduler of shared work was used after that work had ended");
        return static_cast<share_waiter*>(waiters_.front());
    }

    inplace_stop_source stop_;
    spin_lock lock_;  // guards the rest
    bool is_done_ = false;
    std::size_t waiters_ever_ = 0;
    intrusive_list<kit::job> waiters_;
};

}  // namespace ex::detail
