// The smallest senders, receivers and schedulers that the draft allows, for asking exact questions of it.
#pragma once

#include <memory>
#include <utility>

#include "support/support.hpp"

namespace draft {

struct sink {
    using receiver_concept = ex::receiver_tag;
    std::shared_ptr<int> owned = nullptr;

    void set_value(auto&&... /*values*/) && noexcept {}
    void set_error(auto&& /*error*/) && noexcept {}
    void set_stopped() && noexcept {}
};

/// Moves its receiver out before it completes it, as a callback would.
template <class Receiver, class Channel, class... Values>
struct leaf_operation {
    using operation_state_concept = ex::operation_state_tag;
    Receiver receiver;

    void start() & noexcept {
        Receiver moved = std::move(receiver);
        Channel{}(std::move(moved), Values{}...);
    }
};

/// All of a sender but its connect.
template <class... Signatures>
struct declares {
    using sender_concept = ex::sender_tag;

    template <class Self, class... Env>
    static consteval ex::completion_signatures<Signatures...> get_completion_signatures() {
        return {};
    }
};

template <class Channel = ex::set_value_t, class... Values>
struct leaf : declares<Channel(Values...)> {
    template <class Receiver>
    leaf_operation<Receiver, Channel, Values...> connect(Receiver receiver) const {
        return {std::move(receiver)};
    }
};

/// Can be copied, but connects only as an rvalue.
template <class... Values>
struct rvalue_only : declares<ex::set_value_t(Values...)> {
    template <class Receiver>
    leaf_operation<Receiver, ex::set_value_t, Values...> connect(Receiver receiver) && {
        return {std::move(receiver)};
    }
};

/// Its schedule() returns a `Sender`, which says nothing about where it completes.
template <class Sender = leaf<>>
struct scheduler_of {
    using scheduler_concept = ex::scheduler_tag;

    static Sender schedule() noexcept { return {}; }
    static auto query(ex::get_forward_progress_guarantee_t /*ask*/) noexcept {
        return ex::forward_progress_guarantee::weakly_parallel;
    }
    bool operator==(const scheduler_of&) const = default;
};

template <class Sender>
auto value_of(Sender&& work) {
    return std::get<0>(ex::sync_wait(std::forward<Sender>(work)).value());
}

}  // namespace draft
