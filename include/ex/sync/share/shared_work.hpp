// The work of a `share` and its waiters, whatever their types.
#pragma once

#include <cstddef>
#include <memory>
#include <utility>

#include <ex/stop/inplace_stop_token.hpp>
#include <ex/stop/token_deadline.hpp>
#include <ex/sync/share/share_group.hpp>

namespace ex::detail {

/// Its job runs when the waiter is free to complete.
struct result_waiter : kit::job, share_waiter {
    result_waiter(function* on_free, share_node& work, task_scheduler start, any_scheduler time,
                  share_node* around) noexcept
        : job(on_free), share_waiter{{*work.group, std::move(start), std::move(time), *this}, around} {}

    bool gets_result = false;
    bool is_on_scheduler = false;  ///< known to be so of the thread that frees it
};

/// Its job starts the work. From then until the result is there, it has at least one waiter.
class shared_work : public kit::job, public share_node {
public:
    explicit shared_work(function* begin) : job(begin), share_node{std::make_shared<share_group>()} {}

    [[nodiscard]] inplace_stop_token stop_token() const noexcept { return stop_.get_token(); }

    /// Acquire pairs with the release in finish().
    [[nodiscard]] bool is_done() const noexcept { return is_done_.load(std::memory_order_acquire); }

    /// False if the waiter need not wait. Otherwise it may be gone on return. A waiter whose `token` is
    /// stopped does not join, and so does not start work that nobody wants.
    template <class Token>
    [[nodiscard]] bool join(result_waiter& added, const Token& token, bool may_be_elsewhere) noexcept {
        const auto need_not_wait = [&] {
            const bool is_stopped = detail::is_known_to_stop(token);
            added.gets_result = !is_stopped && is_done();
            return is_stopped || added.gets_result;
        };
        if (need_not_wait()) return false;
        if (added.outer != nullptr) share_group::join(*group, *added.outer->group);

        bool has_joined = false;
        bool is_first = false;
        group->change([&](share_group& all, follow_ups& /*later*/) {
            if (need_not_wait()) return;
            has_joined = true;
            waiters.push_back(&added);
            all.add(added);
            is_first = ++waiters_ever_ == 1;
            if (is_first) may_start_elsewhere = may_be_elsewhere;
        });
        if (is_first) trampoline::run(*this);
        return has_joined;
    }

    /// For a waiter's stop callback. The last waiter stays, and passes the request on to the work.
    relayed_request cancel(result_waiter& unwanted) noexcept {
        inplace_stop_source* to_stop = nullptr;
        group->change([&](share_group& all, follow_ups& later) {
            if (is_done() || !waiters.contains(&unwanted)) return;
            if (waiters.front()->next == nullptr) {
                to_stop = &stop_;
            } else {
                all.remove(*waiters.remove(&unwanted), later);
            }
        });
        return relayed_request(to_stop);
    }

    /// Call when the result is there. This object may be gone on return.
    void finish(bool is_on_scheduler) noexcept {
        follow_ups freed;
        group->change([&](share_group& all, follow_ups& later) {
            is_done_.store(true, std::memory_order_release);
            while (auto* waiter = static_cast<result_waiter*>(waiters.pop_front())) {
                waiter->gets_result = true;
                all.remove(*waiter, freed);
                waiter->is_on_scheduler = is_on_scheduler && waiters_ever_ == 1 && freed.front() == waiter;
                later.append(freed);
            }
        });
    }

    /// As share_group::change, for the work's own hops and timers.
    template <class Action>
    void use_group(Action action) noexcept {
        if (is_done())
            kit::terminate_because("the scheduler of shared work was used after that work had ended");
        group->change(action);
    }

    [[nodiscard]] time_point now() noexcept {
        share_lender<share_group>* lender = nullptr;
        use_group(
            [&](share_group& all, follow_ups& /*later*/) { (lender = all.some_lender())->begin_use(); });
        const time_point reading = lender->clock.now();
        group->change([&](share_group& /*all*/, follow_ups& later) { lender->end_use(later); });
        return reading;
    }

    bool may_start_elsewhere = false;

private:
    inplace_stop_source stop_;
    atomic<bool> is_done_{false};
    std::size_t waiters_ever_ = 0;  // under the group's lock
};

}  // namespace ex::detail
