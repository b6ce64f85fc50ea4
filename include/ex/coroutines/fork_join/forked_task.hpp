// One child of a fork_join: a task, or a task under starts_on with a pool's scheduler.
#pragma once

#include <coroutine>
#include <type_traits>

#include <ex/algorithms/starts_on.hpp>
#include <ex/contexts/pool/pool_context.hpp>
#include <ex/coroutines/child_task_awaiter.hpp>
#include <ex/coroutines/task_state.hpp>
#include <ex/detail/config.hpp>
#include <ex/detail/sync.hpp>
#include <ex/detail/trampoline.hpp>
#include <ex/kit/queue_scheduler.hpp>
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
    static constexpr bool is_queued = false;
};

template <class T>
    requires(!std::is_reference_v<T>)
struct forkable<starts_on_sender<kit::queue_scheduler<pool_context>, task<T, env<>>>> {
    using result = T;
    static constexpr bool is_queued = true;
};

template <class Sender>
concept can_fork = requires { typename forkable<Sender>::result; };

/// It borrows what it can from its parent, and keeps its own result.
template <class Sender, class Group>
class forked_task : public task_state<typename forkable<Sender>::result, env<>> {
public:
    using result_type = typename forkable<Sender>::result;
    static constexpr bool is_queued = forkable<Sender>::is_queued;

    EX_INLINE forked_task(Sender& sender, Group& group) noexcept
        : state(group.parent_state(), group.token(), frame_in(sender), &finished_later), group_(group) {
        this->template introduce_to<task_promise<result_type, env<>>>();
        if constexpr (is_queued) {
            this->execute = &run_as_job;
            if (&sender.data.get_context() != this->pool) move_to(sender.data.get_context());
        } else if (this->pool == nullptr) {
            this->way = &own_.emplace();  // its siblings may need the parent's at the same time
        }
    }

    EX_INLINE ~forked_task() = default;

    /// The general way to start it. It tells the group when it has ended.
    EX_INLINE void start() & noexcept {
        if constexpr (is_queued) {
            this->pool->submit(*this);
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
        if (!is_queued && !this->template may_begin<&run_as_job>()) return false;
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

    EX_COLD void move_to(pool_context& other) noexcept {
        other.add_hold();
        group_.note_other_pool();
        this->scheduler =
            borrowed<task_scheduler>::from(own_.emplace(kit::queue_scheduler<pool_context>(&other)));
        this->clock = {this->scheduler.target};
        this->pool = &other;
        this->yields = nullptr;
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
        this->end_await(ending::error);
        if (is_queued && own_) [[unlikely]]
            this->pool->remove_hold();
        if (stopped || !this->error.empty()) [[unlikely]]
            return group_.child_failed(this->error), settle();
        if constexpr (!std::is_void_v<result_type>)
            (void)this->take_result();  // to report a missing co_return
        settle();
    }

    Group& group_;
    std::conditional_t<needs_destroying, atomic<bool>, bool> one_has_settled_{false};
    kit::slot<std::conditional_t<is_queued, task_scheduler, return_trip<task_scheduler>>>
        own_;  // if it cannot borrow
};

}  // namespace detail
}  // namespace ex
