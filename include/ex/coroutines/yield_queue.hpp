// Where a tree of tasks waits when it has spent its job_budget.
//
// A task that yields returns to its parent, which starts the next child. If that one ran, and yielded in its
// turn, a recursion would soon have all its branches open. So while the budget is spent, children line up
// here instead of beginning. The tree then goes on in the order that it would have had with no yield.
#pragma once

#include <cstddef>
#include <type_traits>

#include <ex/coroutines/task_schedulers.hpp>
#include <ex/detail/intrusive_list.hpp>
#include <ex/detail/spin_lock.hpp>
#include <ex/detail/turn_taking.hpp>
#include <ex/kit/return_trip.hpp>

namespace ex::detail {

/// The outermost task has one. It is a job of that task's scheduler for as long as anything waits in it.
template <class Scheduler>
class yield_queue_for : kit::job {
public:
    /// `way` is the outermost task's own, which is not in use while a part of that task waits here.
    EX_INLINE yield_queue_for(borrowed<Scheduler> scheduler, return_trip<Scheduler>& way) noexcept
        : kit::job(left_unset{}), scheduler_(scheduler), way_(way) {}

    template <class Other>
    [[nodiscard]] bool runs_on(const Other& other) const noexcept {
        if constexpr (erasing<Other>) {
            return *scheduler_.target == *borrowed<Other>::from(other).target;
        } else {
            return scheduler_.target->holds(other);
        }
    }

    /// Returns as the trips of return_trip do.
    [[nodiscard]] EX_COLD bool yield(kit::job& waiting) noexcept {
        std::unique_lock guard(lock_);
        newest_.push_back(&waiting);
        if (++length_ != 1) return false;
        guard.unlock();
        if (!queue_self()) return false;

        kit::job& first = take();
        if (&first == &waiting) return true;
        trampoline::run(first);
        return false;
    }

private:
    /// True if the scheduler has no queue, and the turn has come already.
    bool queue_self() noexcept {
        execute = [](kit::job* self) noexcept {
            trampoline::run(static_cast<yield_queue_for*>(self)->take());
        };
        return way_.yield(origin_of<borrowed<Scheduler>>{&scheduler_}, *this);
    }

    kit::job& take() noexcept {
        std::unique_lock guard(lock_);

        // What has just yielded goes first, but a task that never ends must not keep its siblings waiting.
        if (newest_.empty() || turns_.look(length_) == turn_taking::choice::newest) newest_.append(older_);
        older_.append(newest_);
        kit::job& first = *older_.pop_front();
        const bool has_more = --length_ != 0;
        guard.unlock();

        if (has_more && queue_self()) trampoline::run(*this);
        return first;
    }

    borrowed<Scheduler> scheduler_;
    return_trip<Scheduler>& way_;
    spin_lock lock_;  // guards the rest
    std::size_t length_ = 0;
    intrusive_list<kit::job> newest_;  // added since the last turn
    intrusive_list<kit::job> older_;
    turn_taking turns_;
};

using yield_queue = yield_queue_for<task_scheduler>;

inline constexpr optional_query<get_yield_queue_t, yield_queue*> yield_queue_in{};

/// Keeps, in a task's operation, the queue that it cannot share with the tasks around it. One with a
/// scheduler type of its own has none, and yields with a plain hop.
template <class Scheduler, class Env>
struct yield_queue_choice {
    template <class Held, class Way>
    yield_queue_choice(const Held& /*scheduler*/, Way& /*way*/) noexcept {}

    EX_INLINE static yield_queue* choose([[maybe_unused]] const Env& env) noexcept {
        return std::is_same_v<Scheduler, task_scheduler> ? detail::yield_queue_in(env) : nullptr;
    }

    static constexpr bool is_own(const yield_queue* /*chosen*/) noexcept { return false; }
};

template <class Env>
    requires(!lends<Env, get_start_scheduler_t, task_scheduler>)
struct yield_queue_choice<task_scheduler, Env> {
    EX_INLINE yield_queue_choice(borrowed<task_scheduler> scheduler,
                                 return_trip<task_scheduler>& way) noexcept
        : own(scheduler, way) {}

    EX_INLINE yield_queue* choose([[maybe_unused]] const Env& env) noexcept {
        if constexpr (answers<Env, get_yield_queue_t> && answers<Env, get_start_scheduler_t>) {
            yield_queue* const outer = detail::yield_queue_in(env);
            if (outer != nullptr && outer->runs_on(get_start_scheduler(env))) return outer;
        }
        return &own;
    }

    EX_INLINE bool is_own(const yield_queue* chosen) const noexcept { return chosen == &own; }

    yield_queue own;
};

}  // namespace ex::detail
