// The fork_join for when_all_range.
#pragma once

#include <cstddef>
#include <memory>
#include <new>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include <ex/coroutines/fork_join/fork_join.hpp>
#include <ex/detail/block_cache.hpp>
#include <ex/detail/config.hpp>
#include <ex/kit/children.hpp>

namespace ex::detail {

template <class Sender>
struct when_all_range_sender;

template <class Parent, class Sender>
class when_all_range_awaiter : public fork_join<when_all_range_awaiter<Parent, Sender>, Parent> {
    using group = fork_join<when_all_range_awaiter, Parent>;
    using child = forked_task<Sender, group>;
    using result_type = typename forkable<Sender>::result;

public:
    EX_FLAT when_all_range_awaiter(when_all_range_sender<Sender>& sender, Parent& parent)
        : group(parent, sender.data.size()),
          count_(sender.data.size()),
          children_(count_ != 0 ? recycling_allocator<child>::allocate(count_) : nullptr) {
        child* next = children_;
        for (Sender& each : sender.data) ::new (static_cast<void*>(next++)) child(each, *this);
    }

    EX_FLAT ~when_all_range_awaiter() {
        std::destroy_n(children_, count_);
        if (count_ != 0) recycling_allocator<child>::deallocate(children_, count_);
    }

    EX_FLAT auto await_resume() {
        this->rethrow_failure();
        if constexpr (!std::is_void_v<result_type>) {
            std::vector<result_type> results;
            results.reserve(count_);
            for (child *each = children_, *end = each + count_; each != end; ++each)
                results.push_back(std::move(each->result->value));
            return results;
        }
    }

private:
    friend group;

    std::span<child> children() noexcept { return {children_, count_}; }

    EX_INLINE std::size_t run_children() noexcept {
        child* const first = children_;
        child* const end = first + count_;
        std::size_t ended = 0;
        if constexpr (!child::is_queued) {
            for (child* each = first; each != end; ++each)
                ended += each->run_here(each + 1 == end && this->may_run_here(*each)) ? 1U : 0U;
        } else if (first != end && this->may_run_here(end[-1])) {
            child* newest = end - 1;
            if (newest != first) first->path.submit_all(first, count_ - 1);
            ended += newest->run_here(true) ? 1U : 0U;
            while (newest != first && this->take_back_and_run(newest[-1], ended)) --newest;
        } else {
            for (child* each = first; each != end; ++each) each->start();
        }
        return ended;
    }

    void start_in_order() noexcept { starter_.start(children_, count_); }

    kit::ordered_start starter_;
    std::size_t count_;
    child* children_;
};

template <class Parent, can_fork Sender>
struct direct_awaiter<when_all_range_sender<Sender>, Parent> {
    using type = when_all_range_awaiter<Parent, Sender>;
};

}  // namespace ex::detail
