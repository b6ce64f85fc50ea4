// Exercise: write a `run_loop`. Check it with
//
//     cmake -P examples/exercises/check.cmake run_loop
//
// Any thread may schedule work. run() does it in the order that it came, sleeps when there is none, and
// returns once finish() has been called and the queue is empty. The loop may then be destroyed at once.
// Nothing allocates: an operation is a node.
#pragma once

#include <condition_variable>
#include <mutex>
#include <tuple>
#include <utility>

namespace mine {

class run_loop {
    struct node {
        node() = default;
        node(node&&) = delete;
        virtual void execute() noexcept = 0;

        node* next = nullptr;

    protected:
        ~node() = default;
    };

    template <class Receiver>
    class operation final : node {
    public:
        operation(run_loop* loop, Receiver receiver) : loop_(loop), receiver_(std::move(receiver)) {}

        void start() noexcept { loop_->push(this); }

    private:
        void execute() noexcept override {
            // TODO: complete the receiver, as stopped if it has asked for that.
        }

        run_loop* loop_;
        Receiver receiver_;
    };

public:
    struct sender {
        using value_tuple = std::tuple<>;

        template <class Receiver>
        operation<Receiver> connect(Receiver receiver) && {
            return {loop, std::move(receiver)};
        }

        run_loop* loop;
    };

    struct scheduler {
        sender schedule() const noexcept { return {loop}; }
        bool operator==(const scheduler&) const = default;

        run_loop* loop;
    };

    scheduler get_scheduler() noexcept { return {this}; }

    void run() {
        // TODO
    }

    void finish() {
        // TODO
    }

private:
    void push(node*) {
        // TODO
    }
};

}  // namespace mine
