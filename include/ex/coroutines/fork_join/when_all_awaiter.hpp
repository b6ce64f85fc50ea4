// The fork_join for when_all.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <ex/algorithms/when_all.hpp>
#include <ex/coroutines/fork_join/fork_join.hpp>
#include <ex/detail/config.hpp>
#include <ex/kit/children.hpp>
#include <ex/kit/storage.hpp>

namespace ex::detail {

template <class Parent, class Indices, class... Senders>
class when_all_awaiter;

template <class Parent, std::size_t... Is, class... Senders>
class when_all_awaiter<Parent, std::index_sequence<Is...>, Senders...>
    : public fork_join<when_all_awaiter<Parent, std::index_sequence<Is...>, Senders...>, Parent> {
    using group = fork_join<when_all_awaiter, Parent>;
    using value_type = single_value_t<kit::signatures_t<when_all_sender<when_all_t, Senders...>>>;
    static constexpr std::size_t last = sizeof...(Is) - 1;

public:
    EX_INLINE when_all_awaiter(when_all_sender<when_all_t, Senders...>& sender, Parent& parent) noexcept
        : group(parent, sizeof...(Is)),
          children_{{forked_task<Senders, group>(sender.children.template get<Is>(), *this)}...} {}

    EX_FLAT ~when_all_awaiter() {}  // NOLINT(modernize-use-equals-default): the attribute would be lost

    EX_INLINE value_type await_resume() {
        this->rethrow_failure();
        return with_values(make_value());
    }

    template <class Use>
    EX_INLINE decltype(auto) with_values(Use use) {
        return gather<0>(use);
    }

private:
    friend group;

    struct make_value {
        template <class... Results>
        EX_INLINE value_type operator()(Results&&... results) const {
            return value_type(static_cast<Results&&>(results)...);
        }
    };

    auto& children() noexcept { return children_; }

    EX_INLINE std::size_t run_children() noexcept {
        std::size_t ended = 0;
        ((Is != last ? begin(children_.template get<Is>(), ended) : void()), ...);

        auto& last_child = children_.template get<last>();
        if (!this->may_run_here(last_child)) return begin(last_child, ended), ended;
        ended += last_child.run_here(true) ? 1U : 0U;
        (void)((Is == 0 || this->take_back_and_run(children_.template get<last - Is>(), ended)) && ...);
        return ended;
    }

    template <class Child>
    EX_INLINE static void begin(Child& child, std::size_t& ended) noexcept {
        if constexpr (Child::is_queued) {
            child.start();
        } else {
            ended += child.run_here(false) ? 1U : 0U;
        }
    }

    void start_in_order() noexcept { starter_.start(children_); }

    /// Adds the result of one child after another to the arguments, leaving out those that have none.
    template <std::size_t Index, class Use, class... Results>
    EX_INLINE decltype(auto) gather(Use use, Results&&... gathered) {
        if constexpr (Index > last) {
            return use(static_cast<Results&&>(gathered)...);
        } else if constexpr (std::is_void_v<decltype(children_.template get<Index>().take_result())>) {
            return gather<Index + 1>(use, static_cast<Results&&>(gathered)...);
        } else {
            return gather<Index + 1>(use, static_cast<Results&&>(gathered)...,
                                     std::move(children_.template get<Index>().result->value));
        }
    }

    kit::ordered_start starter_;
    kit::pack<forked_task<Senders, group>...> children_;
};

template <class Parent, class... Senders>
    requires(bool((can_fork<Senders> && ...)))
struct direct_awaiter<when_all_sender<when_all_t, Senders...>, Parent> {
    using type = when_all_awaiter<Parent, std::index_sequence_for<Senders...>, Senders...>;
};

}  // namespace ex::detail
