// run_loop is a queue of work that runs on whichever thread calls run().
//
//     ex::run_loop loop;
//     std::jthread driver{[&] { loop.run(); }};
//     ex::sync_wait(ex::schedule(loop.get_scheduler()) | ex::then(draw));
//     loop.finish();
//
// The operation of `schedule` is itself the node in the queue. It cannot move, and it lives until it
// completes. So scheduling allocates nothing, and cannot fail.
//
// run_loop_extras.hpp has the inside of the queue, and the members that are beyond the standard.
#pragma once

#include <concepts>
#include <tuple>
#include <utility>

#include <ex/contexts/run_loop_extras.hpp>
#include <ex/kit/queue_scheduler.hpp>
#include <ex/kit/storage.hpp>

namespace ex {

/// Runs scheduled work in order, on one thread at a time. Its scheduler has timers.
class EX_PROCESS_WIDE run_loop : public run_loop_extras {
public:
    /// A pointer to the queue, whose schedule() returns a run_loop_sender.
    using scheduler_type = kit::queue_scheduler<run_loop_queue>;
    using run_loop_extras::run_loop_extras;

    [[nodiscard]] scheduler_type get_scheduler() noexcept { return scheduler_type(&queue_); }

    /// Runs work until finish() has been called and none is left. Then the loop may be destroyed at once.
    void run() noexcept {
        run_loop_queue::reader reader(queue_);
        while (kit::job* node = reader.pop()) node->run();  // pop() sleeps while the queue is empty
    }

    /// Lets run() return once the queue is empty. Timers that are still pending then complete as stopped.
    void finish() noexcept { queue_.finish(); }
};

/// A kit::job is a node of the queue: the links to its neighbours, and the function that its run() calls.
template <class Receiver>
struct run_loop_operation : kit::job {
    using operation_state_concept = operation_state_tag;

    run_loop_operation(run_loop_queue* target, Receiver&& given) noexcept
        : kit::job(&complete), queue(target), receiver(std::move(given)) {}

    /// Runs on any thread, and only links this operation in.
    void start() & noexcept { queue->push(*this); }

    /// Runs on the loop's thread, and so does whatever the receiver does next.
    static void complete(kit::job* node) noexcept {
        Receiver& waiting = static_cast<run_loop_operation*>(node)->receiver;
        if constexpr (!unstoppable_token<stop_token_of_t<env_of_t<Receiver>>>) {
            if (get_stop_token(ex::get_env(waiting)).stop_requested())
                return ex::set_stopped(std::move(waiting));
        }
        ex::set_value(std::move(waiting));
    }

    run_loop_queue* queue;
    Receiver receiver;
};

struct [[nodiscard]] run_loop_sender {
    using sender_concept = sender_tag;
    using value_tuple = std::tuple<>;

    run_loop_queue* queue;

    /// It is stopped only if its receiver can ask for that.
    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        if constexpr (sizeof...(Env) != 0 && (unstoppable_token<stop_token_of_t<Env>> && ...)) {
            return completion_signatures<set_value_t()>{};
        } else {
            return completion_signatures<set_value_t(), set_stopped_t()>{};
        }
    }

    template <receiver Receiver>
    run_loop_operation<Receiver> connect(Receiver receiver) const noexcept {
        return {queue, std::move(receiver)};
    }

    /// Tells the steps that follow where they will run.
    struct attributes {
        run_loop_queue* queue;

        template <class Channel>
            requires(!std::same_as<Channel, set_error_t>)
        run_loop::scheduler_type query(get_completion_scheduler_t<Channel> /*ask*/) const noexcept {
            return run_loop::scheduler_type(queue);
        }
    };
    attributes get_env() const noexcept { return {queue}; }
};

}  // namespace ex
