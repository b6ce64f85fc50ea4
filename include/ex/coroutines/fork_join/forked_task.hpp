// One child of a fork_join: a task, or a task under starts_on with a pool's scheduler.
#pragma once

#include <coroutine>
#include <type_traits>

#include <ex/algorithms/starts_on.hpp>
#include <ex/contexts/pool_access.hpp>
#include <ex/coroutines/child_task_awaiter.hpp>
#include <ex/coroutines/task_state.hpp>
#include <ex/detail/config.hpp>
#include <ex/detail/sync.hpp>
#include <ex/detail/trampoline.hpp>
#include <ex/kit/return_trip.hpp>
#include <ex/kit/storage.hpp>

namespace ex {

template <class T, class Environment>
class task;

namespace detail {

/// Tells the senders that can be such a child.
template <class Sender>
struct forkable {};

template <class T>
    requires(!std::is_reference_v<T>)
struct forkable<task<T, env<>>> {
    using result = T;
    using path = no_data;
};

template <has_direct_path Scheduler, class T>
    requires(!std::is_reference_v<T>)
struct forkable<starts_on_sender<Scheduler, task<T, env<>>>> {
    using result = T;
    using path = direct_path<Scheduler>;
};

template <class Sender>
concept can_fork = requires { typename forkable<Sender>::result; };

/// For a child on another scheduler than its parent's.
struct own_place {
    template <class Scheduler>
    explicit own_place(const Scheduler& chosen) noexcept : scheduler(chosen) {}

    task_scheduler scheduler;
    task_context context{};
};

/// It borrows what it can from its parent, and keeps its own result.
template <class Sender, class Group>
class forked_task : public task_state<typename forkable<Sender>::result, env<>> {
public:
    using result_type = typename forkable<Sender>::result;
    using path_type = typename forkable<Sender>::path;
    static constexpr bool is_queued = !std::is_same_v<path_type, no_data>;

    EX_INLINE forked_task(Sender& sender, Group& group) noexcept
        : state(group.parent_state(), group.token(), frame_in(sender), &finished_later),
          path(path_of(sender)),
          group_(group) {
        this->template introduce_to<task_promise<result_type, env<>>>();
        this->waiting = &own_waiting_;  // its siblings may need the parent's at the same time
        if constexpr (is_queued) {
            this->execute = &run_as_job;
            const auto* parents = this->scheduler.target->template target<decltype(path.scheduler)>();
            if (parents == nullptr || !(*parents == path.scheduler)) take_own_scheduler();
        }
    }

    EX_INLINE ~forked_task() = default;

    /// The general way to start it. It tells the group when it has ended.
    EX_INLINE void start() & noexcept {
        if constexpr (is_queued) {
            path.submit(*this);
        } else {
            trampoline::run_as<&run_as_job>(*this);
        }
    }

    /// Runs it on this stack. If that returns true it has ended, and the caller must count it.
    [[nodiscard]] EX_INLINE bool run_here(bool has_worker_to_itself) noexcept {
        if (is_queued && this->stop_token.stop_requested()) [[unlikely]] {
            this->destroy_frame();
            end(true);
            return true;
        }
        if (!is_queued && !this->may_begin(&run_as_job)) return false;
        if (!this->run_to_end(has_worker_to_itself)) return false;
        end(false);
        return true;
    }

    /// As kit::child_values::settle.
    EX_INLINE void settle() noexcept {
        if constexpr (needs_destroying) {
            if (one_has_settled_.exchange(true, std::memory_order_acq_rel)) this->result.reset();
        }
    }

    EX_NO_UNIQUE_ADDRESS path_type path;

private:
    using state = task_state<result_type, env<>>;
    static constexpr bool needs_destroying = !std::is_trivially_destructible_v<task_result<result_type>>;

    EX_INLINE static std::coroutine_handle<>& frame_in(Sender& sender) noexcept {
        if constexpr (is_queued) {
            return sender.child.own_frame();
        } else {
            return sender.own_frame();
        }
    }

    EX_INLINE static path_type path_of([[maybe_unused]] const Sender& sender) noexcept {
        if constexpr (is_queued) {
            return {sender.data};
        } else {
            return {};
        }
    }

    EX_COLD void take_own_scheduler() noexcept {
        this->trip().hold(path.scheduler);
        group_.note_other_scheduler();
        own_place& own = own_place_.emplace(path.scheduler);
        this->scheduler = borrowed<task_scheduler>::from(own.scheduler);
        own.context = {{this->scheduler.target}, nullptr, this->context->locals};
        this->context = &own.context;
    }

    static void run_as_job(kit::job* base) noexcept {
        auto& self = *static_cast<forked_task*>(base);
        if (self.run_here(is_queued)) self.group_.child_ended(is_queued);
    }

    EX_NAMES_A_TYPE static void finished_later(state& finished, bool stopped) noexcept {
        auto& self = static_cast<forked_task&>(finished);
        const bool had_worker = !self.frame && self.has_worker;  // with a frame, it was not run to its end
        self.destroy_frame();
        self.end(stopped);
        self.group_.child_ended(had_worker);
    }

    EX_INLINE void end(bool stopped) noexcept {
        this->end_watched_await(ending::error);
        if (own_waiting_) [[unlikely]]
            own_waiting_->release();
        if (stopped || !this->error.empty()) [[unlikely]]
            return group_.child_failed(this->error), settle();
        if constexpr (!std::is_void_v<result_type>)
            (void)this->take_result();  // to report a missing co_return
        settle();
    }

    Group& group_;
    std::conditional_t<needs_destroying, atomic<bool>, bool> one_has_settled_{false};
    EX_NO_UNIQUE_ADDRESS std::conditional_t<is_queued, kit::slot<own_place>, no_data> own_place_;
    kit::slot<waiting_parts<task_scheduler>> own_waiting_;
};

}  // namespace detail
}  // namespace ex
