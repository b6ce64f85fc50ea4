// A solution to ../run_loop.hpp.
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
            if (receiver_.get_stop_token().stop_requested()) {
                receiver_.set_stopped();
            } else {
                receiver_.set_value();
            }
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
        // Outside the lock, because work may schedule more work.
        while (node* work = pop()) work->execute();
    }

    void finish() {
        const std::lock_guard lock(mutex_);
        finishing_ = true;
        changed_.notify_all();  // under the lock: the loop may be destroyed as soon as run() returns
    }

private:
    void push(node* work) {
        const std::lock_guard lock(mutex_);
        *end_ = work;
        end_ = &work->next;
        changed_.notify_one();
    }

    node* pop() {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [this] { return first_ != nullptr || finishing_; });
        node* work = first_;
        if (work != nullptr) first_ = work->next;
        if (first_ == nullptr) end_ = &first_;
        return work;
    }

    std::mutex mutex_;
    std::condition_variable changed_;
    node* first_ = nullptr;
    node** end_ = &first_;
    bool finishing_ = false;
};

}  // namespace mine
