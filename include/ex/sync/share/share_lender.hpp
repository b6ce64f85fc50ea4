// What a waiter does for shared work: it lends its scheduler and its clock.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include <ex/contexts/erased/any_scheduler.hpp>
#include <ex/detail/intrusive_list.hpp>
#include <ex/kit/child_receiver.hpp>
#include <ex/kit/return_trip.hpp>
#include <ex/stop/inplace_stop_token.hpp>

namespace ex::detail {

/// Jobs that are decided on under a lock, and run after it is released.
using follow_ups = intrusive_list<kit::job>;

/// A lender has at most one visit to its scheduler under way, and one timer on its clock. `Group` is
/// share_group, whose lock guards all that changes here.
template <class Group>
class share_lender {
    using timer_env = copied_prop<get_stop_token_t, inplace_stop_token>;
    using timer_receiver = kit::reporting_receiver<share_lender, timer_env>;

public:
    /// `on_free` is run when it has left, and nothing is under way any more.
    share_lender(Group& group, task_scheduler start, any_scheduler time, kit::job& on_free) noexcept
        : scheduler(std::move(start)), clock(std::move(time)), group_(group), on_free_(on_free) {}

    [[nodiscard]] bool is_like(const share_lender& other) const noexcept {
        return this == &other || (scheduler == other.scheduler && clock == other.clock);
    }

    void visit(bool is_urgent, follow_ups& later) noexcept {
        if (std::exchange(is_visiting_, true)) return;
        is_urgent_ = is_urgent;
        begin<&share_lender::go>(visit_, later);
    }

    /// Sees to it that the timer fires at `deadline` or before.
    void set_timer(time_point deadline, follow_ups& later) noexcept {
        if (timer_users_ == 0) {
            deadline_ = deadline;
            timer_users_ = 1;
            is_recalled_ = false;
            recall_.emplace();
            begin<&share_lender::start_timer>(timer_job_, later);
        } else if (deadline < deadline_) {
            recall_timer(later);
        }
    }

    void leave(follow_ups& later) noexcept {
        has_left_ = true;
        if (timer_users_ != 0) recall_timer(later);
        end_use(later);
    }

    void begin_use() noexcept { ++uses_; }

    void end_use(follow_ups& later) noexcept {
        if (--uses_ == 0) later.push_back(&on_free_);
    }

    task_scheduler scheduler;
    any_scheduler clock;
    bool has_clock = true;  ///< false once that has failed a timer, as it does when its context ends
    std::uint64_t found_nothing = 0;  ///< the group's version at the last visit that was in vain
    intrusive_list<share_lender> alike;
    share_lender* next = nullptr;
    share_lender* previous = nullptr;

private:
    friend timer_receiver;

    struct member_job : kit::job {
        explicit member_job(share_lender* owner) noexcept : kit::job(nullptr), self(owner) {}
        share_lender* self;
    };

    template <void (share_lender::*Member)() noexcept>
    static void call(kit::job* base) noexcept {
        (static_cast<member_job*>(base)->self->*Member)();
    }

    template <void (share_lender::*Member)() noexcept>
    void begin(member_job& room, follow_ups& later) noexcept {
        begin_use();
        room.execute = &call<Member>;
        later.push_back(&room);
    }

    void go() noexcept {
        visit_.execute = &call<&share_lender::arrive>;
        way_.post(origin_of<task_scheduler>{&scheduler}, visit_, is_urgent_);
    }

    void arrive() noexcept {
        group_.change([this](Group& all, follow_ups& later) {
            is_visiting_ = false;
            if (!has_left_) all.take_job_for(*this, later);
            end_use(later);
        });
    }

    void start_timer() noexcept {
        ex::start(timer_.emplace_from(
            [this] { return ex::connect(clock.schedule_at(deadline_), timer_receiver{this}); }));
    }

    timer_env env_for_child() const noexcept { return {recall_->get_token()}; }

    template <class Channel, class... Error>
    void child_completed(Channel /*channel*/, Error&&... /*error*/) noexcept {
        constexpr bool has_fired = std::is_same_v<Channel, set_value_t>;
        const time_point now = has_fired ? clock.now() : long_ago;
        group_.change([&](Group& all, follow_ups& later) {
            if (has_fired && !has_left_) {
                all.take_due_timers(now < deadline_ ? deadline_ : now);
                all.take_job_for(*this, later);
            } else if (!is_recalled_) {
                has_clock = false;
            }
            --timer_users_;
            end_use(later);
        });
    }

    void recall_timer(follow_ups& later) noexcept {
        if (std::exchange(is_recalled_, true)) return;
        ++timer_users_;
        begin<&share_lender::stop_timer>(recall_job_, later);
    }

    void stop_timer() noexcept {
        recall_->request_stop();
        group_.change([this](Group& /*all*/, follow_ups& later) {
            --timer_users_;
            end_use(later);
        });
    }

    Group& group_;
    kit::job& on_free_;
    int uses_ = 1;         // what is under way, and one until it leaves
    int timer_users_ = 0;  // the timer, and a recall of it
    bool has_left_ = false;
    bool is_visiting_ = false;
    bool is_urgent_ = false;
    bool is_recalled_ = false;
    time_point deadline_ = never;
    member_job visit_{this};
    member_job timer_job_{this};
    member_job recall_job_{this};
    return_trip<task_scheduler> way_;
    kit::slot<inplace_stop_source> recall_;
    kit::slot<connect_result_t<decltype(std::declval<any_scheduler&>().schedule_at(never)), timer_receiver>>
        timer_;
};

}  // namespace ex::detail
