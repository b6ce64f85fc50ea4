// The two schedulers that hide another's type: task_scheduler, which is the standard's, and any_scheduler.
//
// One of up to two pointers in size is stored in place. Both pass bulk work on to the scheduler inside.
#pragma once

#include <concepts>
#include <cstddef>
#include <memory>
#include <type_traits>

#include <ex/contexts/erased/erased_scheduler.hpp>
#include <ex/contexts/erased/proxy_sender.hpp>

namespace ex {

class task_scheduler;
class any_scheduler;

namespace detail {

template <class Handle>
struct borrowed;

template <class Scheduler>
concept erasing = among<Scheduler, task_scheduler, any_scheduler>;

/// What task_scheduler and any_scheduler have in common.
template <class Derived, bool CanFail>
class erasing_scheduler {
public:
    using scheduler_concept = scheduler_tag;

    struct launch {
        static constexpr bool can_fail = CanFail;
        static constexpr std::size_t scratch_size = hop_scratch_size;
        Derived scheduler;

        void operator()(receiver_proxy& proxy, scratch space) const noexcept {
            scheduler.erased_.schedule(proxy, space);
        }
    };

    [[nodiscard]] auto schedule() const noexcept { return proxy_sender<launch>{{self()}}; }
    [[nodiscard]] bool running_in_this_thread(if_unknown guess = {}) const noexcept {
        return erased_.runs_this_thread(guess);
    }

    context_hold hold() const noexcept { return erased_.hold(); }
    template <std::same_as<Derived> Self>
    static context_queue queue_behind(const Self& self) noexcept {
        return self.erased_.queue();
    }
    void start_bulk(const bulk_request& request) const noexcept { erased_.start_bulk(request); }

    [[nodiscard]] forward_progress_guarantee query(get_forward_progress_guarantee_t /*ask*/) const noexcept {
        return erased_.guarantee();
    }
    [[nodiscard]] Derived query(get_completion_scheduler_t<set_value_t> /*ask*/) const noexcept {
        return self();
    }
    static constexpr parallel_domain query(get_completion_domain_t<set_value_t> /*ask*/) noexcept {
        return {};
    }

    bool operator==(const erasing_scheduler& other) const noexcept { return erased_ == other.erased_; }

    /// True if this wraps a scheduler equal to `other`.
    template <class Scheduler>
        requires(!erasing<Scheduler>) && requires { typename Scheduler::scheduler_concept; }
    bool operator==(const Scheduler& other) const noexcept {
        return erased_.holds(other);
    }

protected:
    template <class Scheduler, class Allocator>
    erasing_scheduler(const Scheduler& scheduler,
                      const Allocator& allocator) noexcept(erased_with<Scheduler, Allocator>::is_small)
        : erased_(scheduler, allocator) {}
    explicit erasing_scheduler(const erased_scheduler& erased) noexcept : erased_(erased) {}

    template <class Other, bool OtherCanFail>
    static const erased_scheduler& inside(const erasing_scheduler<Other, OtherCanFail>& other) noexcept {
        return other.erased_;
    }

    erased_scheduler erased_;

private:
    template <class Other, bool OtherCanFail>
    friend class erasing_scheduler;
    template <class Handle>
    friend struct borrowed;

    const Derived& self() const noexcept { return static_cast<const Derived&>(*this); }
};

}  // namespace detail

/// Any scheduler at all, with its clock. Its errors arrive as std::exception_ptr. If it has no timers,
/// the process's own are used. Beyond the standard.
class any_scheduler : public detail::erasing_scheduler<any_scheduler, true> {
    struct timer_launch;
    friend detail::borrowed<any_scheduler>;
    explicit any_scheduler(const detail::erased_scheduler& erased) noexcept : erasing_scheduler(erased) {}

public:
    static constexpr bool declares_errors_only_as_a_formality = true;

    template <class Scheduler>
        requires(!detail::erasing<Scheduler>) && scheduler<Scheduler>
    any_scheduler(const Scheduler& scheduler) noexcept(
        detail::erased<Scheduler>::is_small)  // NOLINT: implicit
        : erasing_scheduler(scheduler, std::allocator<void>()) {}

    template <std::same_as<task_scheduler> Scheduler>
    any_scheduler(const Scheduler& scheduler) noexcept : erasing_scheduler(inside(scheduler)) {}  // NOLINT

    [[nodiscard]] detail::clock::time_point now() const noexcept { return erased_.now(); }
    template <std::same_as<any_scheduler> Self>
    static bool has_real_clock(const Self& self) noexcept {
        return self.erased_.has_real_clock();
    }
    detail::proxy_sender<timer_launch> schedule_at(detail::clock::time_point time) const noexcept;
    detail::proxy_sender<timer_launch> schedule_after(detail::clock::duration delay) const noexcept;
};

struct any_scheduler::timer_launch {
    static constexpr bool can_fail = true;
    static constexpr bool is_timer = true;
    static constexpr std::size_t scratch_size = 192;
    any_scheduler scheduler;
    detail::timer_setting setting;

    void operator()(detail::receiver_proxy& proxy, detail::scratch space) const noexcept {
        scheduler.erased_.start_timer(setting, proxy, space);
    }
};

inline detail::proxy_sender<any_scheduler::timer_launch> any_scheduler::schedule_at(
    detail::clock::time_point time) const noexcept {
    return {{*this, detail::timer_setting::at(time)}};
}

inline detail::proxy_sender<any_scheduler::timer_launch> any_scheduler::schedule_after(
    detail::clock::duration delay) const noexcept {
    return {{*this, detail::timer_setting::after(delay)}};
}

/// Any scheduler that cannot fail. It is how a task remembers where to come back to.
class task_scheduler : public detail::erasing_scheduler<task_scheduler, false> {
    friend detail::borrowed<task_scheduler>;
    explicit task_scheduler(const detail::erased_scheduler& erased) noexcept : erasing_scheduler(erased) {}

public:
    template <class Scheduler, class Allocator = std::allocator<void>>
        requires(!detail::erasing<Scheduler>) && scheduler<Scheduler> &&
                detail::dependable_scheduler<Scheduler>
    explicit task_scheduler(const Scheduler& scheduler, Allocator allocator = {}) noexcept(
        detail::erased_with<Scheduler, Allocator>::is_small)
        : erasing_scheduler(scheduler, allocator) {}

    template <std::same_as<any_scheduler> Scheduler>
    explicit task_scheduler(const Scheduler& scheduler) noexcept : erasing_scheduler(inside(scheduler)) {}
};

}  // namespace ex
