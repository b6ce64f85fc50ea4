// The fork_join for when_all_range.
#pragma once

#include <cstddef>
#include <memory>
#include <new>
#include <span>
#include <type_traits>
#include <utility>

#include <ex/coroutines/fork_join/fork_join.hpp>
#include <ex/detail/block_cache.hpp>
#include <ex/detail/config.hpp>
#include <ex/flow/when_all_range_types.hpp>
#include <ex/kit/children.hpp>

namespace ex::detail {

template <class Sender, class Vector, class Results>
struct when_all_range_sender;

template <class Parent, class Sender, class Results>
class when_all_range_awaiter : public fork_join<when_all_range_awaiter<Parent, Sender, Results>, Parent> {
    using group = fork_join<when_all_range_awaiter, Parent>;
    using child = forked_task<Sender, group>;
    using result_type = typename forkable<Sender>::result;

public:
    template <class Vector>
    EX_FLAT when_all_range_awaiter(when_all_range_sender<Sender, Vector, Results>& sender, Parent& parent)
        : group(parent, sender.data.size()),
          results_(sender.data.results),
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
        return collect();
    }

    template <class Use>
    EX_INLINE void with_values(Use use) {
        if constexpr (std::is_void_v<decltype(collect())>) {
            collect();
            use();
        } else {
            use(collect());
        }
    }

private:
    friend group;

    EX_HOT auto collect() {
        if constexpr (!std::is_void_v<result_type>) {
            const auto take = [](child& each) -> result_type&& { return std::move(each.result->value); };
            return detail::collect_results<result_type>(results_, children(), take);
        }
    }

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
    EX_NO_UNIQUE_ADDRESS Results results_;
    std::size_t count_;
    child* children_;
};

template <class Parent, can_fork Sender, class Vector, class Results>
struct direct_awaiter<when_all_range_sender<Sender, Vector, Results>, Parent> {
    using type = when_all_range_awaiter<Parent, Sender, Results>;
};

}  // namespace ex::detail
