// strand runs jobs on another scheduler one at a time, in the order in which they were started.
//
//     ex::strand strand{pool.get_scheduler()};
//     ex::schedule(strand.get_scheduler()) | ex::then([&] { log.push_back(line); })   // needs no lock
//
// Each job makes its own hop to the scheduler underneath, when the job before it has returned. A task on a
// strand lets other jobs in at each await. To keep them out across an await, use a mutex.
#pragma once

#include <memory>
#include <mutex>
#include <utility>

#include <ex/algorithms/continues_on.hpp>
#include <ex/algorithms/hop.hpp>
#include <ex/core/time_scheduler.hpp>
#include <ex/detail/intrusive_list.hpp>
#include <ex/detail/spin_lock.hpp>
#include <ex/detail/thread_state.hpp>
#include <ex/detail/trampoline.hpp>
#include <ex/kit/attributes.hpp>
#include <ex/kit/child_env.hpp>
#include <ex/kit/child_receiver.hpp>
#include <ex/kit/context_hold.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>

namespace ex {
namespace detail {

/// Lives for as long as a job of a strand runs. Meanwhile the thread counts as the strand's alone, so a task
/// of the pool beneath does not go on here, and hold the strand up.
class strand_turn {
public:
    explicit strand_turn(const void* strand) noexcept {
        per_thread.beneath_strand = detail::driving_context();
        per_thread.context = per_thread.strand = strand;
    }
    strand_turn(strand_turn&&) = delete;

    ~strand_turn() {
        per_thread.context = context_;
        per_thread.strand = strand_;
        per_thread.beneath_strand = beneath_;
        per_thread.innermost_marker = marker_;
    }

private:
    const void* context_ = per_thread.context;
    const void* strand_ = per_thread.strand;
    const void* beneath_ = per_thread.beneath_strand;

    // All that the job sets off must happen inside it. So nothing is put off beyond it, and a caller further
    // up this stack is not told to go on by itself.
    trampoline::boundary boundary_;
    inline_marker* marker_ = std::exchange(per_thread.innermost_marker, nullptr);
};

/// The jobs that wait their turn. Running one starts its hop.
class strand_queue {
public:
    void submit(kit::job& added) noexcept {
        std::unique_lock guard(lock_);
        if (std::exchange(is_busy_, true)) return waiting_.push_back(&added);
        guard.unlock();
        added.run();
    }

    /// Calls `work()` as the present job, and then begins the next.
    template <class Work>
    void take_turn(Work work) noexcept {
        {
            const strand_turn inside(this);
            work();
        }
        std::unique_lock guard(lock_);
        kit::job* next = waiting_.pop_front();
        is_busy_ = next != nullptr;
        guard.unlock();
        if (next == nullptr) return;
        const trampoline::wake_boundary boundary;
        trampoline::run(*next);
    }

private:
    spin_lock lock_;  // guards the rest, and carries each job's effects to the next
    bool is_busy_ = false;
    intrusive_list<kit::job> waiting_;
};

/// Schedulers and operations share it, so a strand may be destroyed while it still has work.
template <class Scheduler>
struct strand_state : strand_queue {
    explicit strand_state(Scheduler given) noexcept : underlying(std::move(given)) {}
    Scheduler underlying;
};

template <class Scheduler, class Receiver>
class strand_operation : kit::job {
public:
    using operation_state_concept = operation_state_tag;
    using hop_receiver = kit::reporting_receiver<strand_operation, kit::child_env_t<Receiver>>;

    strand_operation(std::shared_ptr<strand_state<Scheduler>> state, Receiver& receiver)
        : kit::job([](kit::job* self) noexcept { ex::start(static_cast<strand_operation*>(self)->hop_); }),
          receiver_(std::move(receiver)),
          hop_(ex::connect(ex::schedule(state->underlying), hop_receiver{this})),
          state_(std::move(state)) {}

    void start() & noexcept { state_->submit(*this); }

private:
    friend hop_receiver;

    kit::child_env_t<Receiver> env_for_child() const noexcept { return kit::child_env(receiver_); }

    template <class Channel, class... Args>
    void child_completed(Channel pass_on, Args&&... args) noexcept {
        const std::shared_ptr<strand_queue> queue = std::move(state_);  // this operation is about to go
        queue->take_turn([&] { pass_on(std::move(receiver_), std::forward<Args>(args)...); });
    }

    Receiver receiver_;
    connect_result_t<hop_sender_t<Scheduler>, hop_receiver> hop_;
    std::shared_ptr<strand_state<Scheduler>> state_;
};

template <class Scheduler>
class strand_scheduler;

struct strand_schedule_t {};

template <class Scheduler>
struct [[nodiscard]] strand_sender {
    using sender_concept = sender_tag;
    using value_tuple = std::tuple<>;

    EX_NO_UNIQUE_ADDRESS strand_schedule_t tag;
    std::shared_ptr<strand_state<Scheduler>> state;

    template <class Self, class... Env>
    static consteval kit::child_signatures_t<hop_sender_t<Scheduler>, Env...> get_completion_signatures() {
        return {};
    }

    template <receiver Receiver>
    strand_operation<Scheduler, Receiver> connect(Receiver receiver) const
        noexcept(nothrow_hop<Scheduler, env_of_t<Receiver>>) {
        return {state, receiver};
    }

    scheduler_attributes<strand_scheduler<Scheduler>, set_value_t> get_env() const noexcept {
        return {strand_scheduler<Scheduler>(state)};
    }
};

template <class Scheduler>
class strand_scheduler {
public:
    using scheduler_concept = scheduler_tag;
    static constexpr bool declares_errors_only_as_a_formality = dependable_scheduler<Scheduler>;

    explicit strand_scheduler(std::shared_ptr<strand_state<Scheduler>> state) noexcept
        : state_(std::move(state)) {}

    // A scheduler that has been moved from still works, as one that is a plain pointer does.
    strand_scheduler(const strand_scheduler&) = default;
    strand_scheduler& operator=(const strand_scheduler&) = default;

    strand_sender<Scheduler> schedule() const noexcept { return {{}, state_}; }

    [[nodiscard]] auto now() const noexcept
        requires time_scheduler<Scheduler>
    {
        return state_->underlying.now();
    }

    template <class Time, time_scheduler Clock = Scheduler>
    auto schedule_at(Time time) const noexcept(noexcept(ex::schedule_at(std::declval<Clock>(), time))) {
        return ex::continues_on(ex::schedule_at(state_->underlying, time), *this);
    }

    template <class Duration, time_scheduler Clock = Scheduler>
    auto schedule_after(Duration delay) const
        noexcept(noexcept(ex::schedule_after(std::declval<Clock>(), delay))) {
        return ex::continues_on(ex::schedule_after(state_->underlying, delay), *this);
    }

    [[nodiscard]] bool running_in_this_thread() const noexcept {
        return per_thread.context == static_cast<const strand_queue*>(state_.get());
    }

    context_hold hold() const noexcept { return detail::hold_context_of(state_->underlying); }

    [[nodiscard]] strand_scheduler query(get_completion_scheduler_t<set_value_t> /*ask*/) const noexcept {
        return *this;
    }

    [[nodiscard]] forward_progress_guarantee query(get_forward_progress_guarantee_t ask) const noexcept {
        // A job that has not begun waits for those before it, so nothing stronger than `parallel` holds.
        const forward_progress_guarantee inner = ask(state_->underlying);
        return inner == forward_progress_guarantee::concurrent ? forward_progress_guarantee::parallel : inner;
    }

    bool operator==(const strand_scheduler& other) const noexcept {
        return state_.get() == other.state_.get();
    }

private:
    std::shared_ptr<strand_state<Scheduler>> state_;
};

}  // namespace detail

/// Makes a scheduler run one job at a time, in order. It has that scheduler's errors and timers, and no
/// others. The constructor allocates, and scheduling does not. Beyond the standard.
template <class Scheduler>
class strand {
public:
    using scheduler_type = detail::strand_scheduler<Scheduler>;

    explicit strand(Scheduler underlying)
        : scheduler_(std::make_shared<detail::strand_state<Scheduler>>(std::move(underlying))) {}
    strand(strand&&) = delete;

    [[nodiscard]] scheduler_type get_scheduler() const noexcept { return scheduler_; }

private:
    scheduler_type scheduler_;
};

/// This takes the place of a `Scheduler` that is not one, and says so.
template <class Other>
    requires(!scheduler<Other>)
class strand<Other> {
    static_assert(sizeof(Other) == 0,
                  "a strand needs a scheduler, as in ex::strand strand{pool.get_scheduler()}");

public:
    explicit strand(const Other& other);
};

template <class Scheduler>
strand(const Scheduler&) -> strand<Scheduler>;

}  // namespace ex
