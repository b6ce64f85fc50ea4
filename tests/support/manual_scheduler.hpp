// An execution context that runs nothing until the test says so.
#pragma once

#include <ex/execution.hpp>

#include <mutex>
#include <type_traits>
#include <utility>

#include "support/operation.hpp"

namespace test {

template <bool Fallible, class Domain>
struct basic_manual_scheduler;

/// Never fails, and sends stopped only where the token can be stopped.
using manual_scheduler = basic_manual_scheduler<false, void>;
/// Also sends its context's `error`, if that is not zero, and its `connect` is a failure point.
using fallible_scheduler = basic_manual_scheduler<true, void>;

/// A first-in first-out queue. While it runs an item, `current_place` is its name.
class manual_context {
public:
    struct item {
        void (*run)(item*) noexcept;
        item* next = nullptr;
    };

    explicit manual_context(const char* name = "manual") noexcept : name_(name) {}

    manual_scheduler get_scheduler() noexcept;
    fallible_scheduler get_fallible_scheduler() noexcept;

    /// An environment that names this context as the place where operations start.
    ex::prop<ex::get_start_scheduler_t, manual_scheduler> start_env() noexcept;

    void push(item* work) noexcept {
        const std::lock_guard lock{mutex_};
        *tail_ = work;
        tail_ = &work->next;
    }

    bool run_one() noexcept {
        item* work = nullptr;
        {
            const std::lock_guard lock{mutex_};
            if (head_ == nullptr) return false;
            work = std::exchange(head_, head_->next);
            if (head_ == nullptr) tail_ = &head_;
        }
        const char* outer = std::exchange(current_place, name_);
        work->run(work);
        current_place = outer;
        return true;
    }

    /// Runs until the queue is empty, and returns how many items that took.
    int run_all() noexcept {
        int count = 0;
        while (run_one()) ++count;
        return count;
    }

    int error = 0;

private:
    const char* name_;
    std::mutex mutex_;
    item* head_ = nullptr;
    item** tail_ = &head_;
};

/// Runs the contexts until all are empty, and returns how many items that took.
template <class... Contexts>
int drain(Contexts&... contexts) {
    int total = 0;
    while (const int count = (contexts.run_all() + ...)) total += count;
    return total;
}

/// `Domain`, unless it is void, is the domain that the scheduler's work completes in.
template <bool Fallible, class Domain>
struct basic_manual_scheduler {
    using scheduler_concept = ex::scheduler_tag;

    template <class Env>
    static constexpr bool can_stop = !ex::unstoppable_token<ex::stop_token_of_t<Env>>;

    template <class Receiver>
    struct state : manual_context::item {
        using operation_state_concept = ex::operation_state_tag;

        state(manual_context* owner, Receiver then) noexcept
            : item{&send}, context(owner), receiver(std::move(then)) {}
        state(state&&) = delete;

        void start() & noexcept { context->push(this); }

        static void send(item* base) noexcept {
            auto& self = *static_cast<state*>(base);
            if constexpr (Fallible) {
                if (self.context->error != 0)
                    return ex::set_error(std::move(self.receiver), +self.context->error);
            }
            if constexpr (Fallible || can_stop<ex::env_of_t<Receiver>>) {
                if (ex::get_stop_token(ex::get_env(self.receiver)).stop_requested()) {
                    return ex::set_stopped(std::move(self.receiver));
                }
            }
            ex::set_value(std::move(self.receiver));
        }

        manual_context* context;
        Receiver receiver;
    };

    struct attributes {
        basic_manual_scheduler query(ex::get_completion_scheduler_t<ex::set_value_t>) const noexcept {
            return {context};
        }
        manual_context* context;
    };

    struct sender {
        using sender_concept = ex::sender_tag;

        template <class Self, class... Env>
        static consteval auto get_completion_signatures() {
            if constexpr (Fallible) {
                return ex::completion_signatures<ex::set_value_t(), ex::set_error_t(int),
                                                 ex::set_stopped_t()>{};
            } else if constexpr ((can_stop<Env> && ...)) {
                return ex::completion_signatures<ex::set_value_t(), ex::set_stopped_t()>{};
            } else {
                return ex::completion_signatures<ex::set_value_t()>{};
            }
        }

        template <class Receiver>
        state<Receiver> connect(Receiver receiver) const noexcept(!Fallible) {
            if constexpr (Fallible) failure_point();
            return {context, std::move(receiver)};
        }
        attributes get_env() const noexcept { return {context}; }

        manual_context* context;
    };

    sender schedule() const noexcept { return {context}; }

    ex::forward_progress_guarantee query(ex::get_forward_progress_guarantee_t) const noexcept {
        return ex::forward_progress_guarantee::parallel;
    }
    basic_manual_scheduler query(ex::get_completion_scheduler_t<ex::set_value_t>) const noexcept {
        return *this;
    }
    Domain query(ex::get_completion_domain_t<ex::set_value_t>) const noexcept
        requires(!std::is_void_v<Domain>)
    {
        return {};
    }

    bool operator==(const basic_manual_scheduler&) const = default;

    manual_context* context;
};

inline manual_scheduler manual_context::get_scheduler() noexcept { return {this}; }
inline fallible_scheduler manual_context::get_fallible_scheduler() noexcept { return {this}; }
inline ex::prop<ex::get_start_scheduler_t, manual_scheduler> manual_context::start_env() noexcept {
    return {ex::get_start_scheduler, get_scheduler()};
}

}  // namespace test
