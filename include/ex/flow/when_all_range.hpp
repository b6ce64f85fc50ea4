// when_all_range is when_all for a number of senders that is known only at run time.
//
//     std::vector<ex::task<page>> fetches = ...;
//     std::vector<page> pages = co_await ex::when_all_range(std::move(fetches));
//
// The vector is in the order of the senders. Several values make a tuple, and with none there is no vector.
// With a second argument, the values are assigned to the elements of that instead.
#pragma once

#include <cstddef>
#include <span>
#include <stdexcept>
#include <type_traits>
#include <utility>
#include <vector>

#include <ex/algorithms/when_all_types.hpp>
#include <ex/core/connect.hpp>
#include <ex/detail/exceptions.hpp>
#include <ex/detail/ranges.hpp>
#include <ex/flow/sender_range.hpp>
#include <ex/flow/when_all_range_awaiter.hpp>
#include <ex/flow/when_all_range_types.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/child_env.hpp>
#include <ex/kit/child_receiver.hpp>
#include <ex/kit/children.hpp>
#include <ex/kit/end_of_use.hpp>
#include <ex/kit/join.hpp>
#include <ex/kit/sender_base.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/user_code.hpp>
#include <ex/scopes/spawning.hpp>

namespace ex {

namespace detail {

template <class Child, class Results, class Receiver>
class when_all_range_operation {
    using inner_env = kit::stoppable_env_t<env_of_t<Receiver>>;
    using child_signatures = range_child_signatures_t<Child, env_of_t<Receiver>>;
    using value = single_value_t<child_signatures>;

    /// One child, and the room for what it sends.
    struct entry : when_all_room_t<child_signatures> {
        using child_receiver = kit::reporting_receiver<entry, inner_env>;

        entry() noexcept {}  // NOLINT(modernize-use-equals-default): then the vector would zero every byte

        void start() noexcept { ex::start(*child); }

        inner_env env_for_child() const noexcept {
            return kit::stoppable_env(parent->join_.token(), parent->receiver_);
        }

        template <class Channel, class... Args>
        void child_completed([[maybe_unused]] Channel channel, Args&&... args) noexcept {
            if constexpr (std::is_same_v<Channel, set_value_t>) {
                parent->join_.keep_values(parent->entries_, *this, std::forward<Args>(args)...);
                if (parent->join_.has_failed())
                    kit::discard(std::forward<Args>(args)...);  // NOLINT: if they were not kept
            } else {
                parent->join_.keep_failure(parent->entries_, channel, std::forward<Args>(args)...);
            }
            if (parent->join_.arrive()) parent->complete();
        }

        when_all_range_operation* parent = nullptr;
        kit::slot<connect_result_t<Child, child_receiver>> child;
    };

    using allocator = spawn_allocator_t<entry, env_of_t<Receiver>>;

public:
    using operation_state_concept = operation_state_tag;

    template <class Children>
    when_all_range_operation(Children& children, Receiver& receiver)
        : receiver_(std::move(receiver)),
          results_(children.results),
          join_(children.size()),
          entries_(children.size(), allocator(detail::spawn_allocator(ex::get_env(receiver_)))) {
        for (std::size_t index = 0; index < children.size(); ++index) {
            entry& added = entries_[index];
            added.parent = this;
            added.child.emplace_from([&] {
                return ex::connect(static_cast<Child&&>(children[index]),
                                   typename entry::child_receiver{&added});
            });
        }
    }
    when_all_range_operation(when_all_range_operation&&) = delete;

    void start() & noexcept {
        join_.attach_to(receiver_);
        if (entries_.empty()) return complete();
        starter_.start(entries_.data(), entries_.size());
    }

private:
    void complete() noexcept {
        if (join_.report_to(receiver_)) return;
        if constexpr (std::is_void_v<value>) {
            ex::set_value(std::move(receiver_));
        } else {
            const auto take = [](entry& each) {
                return each.get().apply([](auto&... own) { return value(std::move(own)...); });
            };
            kit::send_result_of(receiver_,
                                [&] { return detail::collect_results<value>(results_, entries_, take); });
        }
    }

    Receiver receiver_;
    EX_NO_UNIQUE_ADDRESS Results results_;
    kit::join<receiver_token_t<Receiver>, when_all_range_signatures_t<Child, Results, env_of_t<Receiver>>>
        join_;
    kit::ordered_start starter_;
    std::vector<entry, allocator> entries_;
};

template <class Child, class Vector, class Results>
struct [[nodiscard]] when_all_range_sender : kit::sender_base<when_all_range_sender<Child, Vector, Results>,
                                                              when_all_range_signatures_t<Child, Results>,
                                                              when_all_range_t, range_data<Vector, Results>> {
    using when_all_range_sender::sender_base::connect;

    static constexpr bool completes_where_started = kit::completes_where_started<Child>;

    template <class Env>
    using env_for_children = kit::stoppable_env_t<Env>;

    const Vector& child_senders() const noexcept { return this->data; }

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        return when_all_range_signatures_t<kit::like_t<Self, Child>, Results, Env...>{};
    }

    template <class Self, class Receiver>
    static when_all_range_operation<kit::like_t<Self, Child>, Results, Receiver> connect(Self&& self,
                                                                                         Receiver receiver) {
        return {self.data, receiver};
    }
};

template <class Range, class Results = no_data>
using range_sender_for_t = when_all_range_sender<element_t<Range>, sender_vector_t<Range>, Results>;

template <class Elements>
using span_for_t = std::span<typename decltype(std::span(std::declval<Elements&>()))::element_type>;

}  // namespace detail

/// `when_all_range(senders)` runs a range of senders at the same time and sends a std::vector of their
/// values, in order. Failures are as in when_all. The senders are moved out of an rvalue container, and out
/// of a view if they cannot be copied. It allocates their operations in one block. Beyond the standard.
struct when_all_range_t
    : kit::algorithm<when_all_range_t,
                     why::expected_a_range_of_senders_with_std_move_if_they_cannot_be_copied> {
    template <detail::range_of_senders Range>
    EX_HOT static detail::range_sender_for_t<Range> make_sender(Range&& senders) {
        return {{{detail::take_senders(std::forward<Range>(senders)), {}, {}}}};
    }

    /// This assigns the values to the first elements of `results`, an array, vector or span that must outlive
    /// the work, and sends none. It throws std::length_error, and takes no sender, if there are too few.
    template <detail::range_of_senders Range, class Elements, class Span = detail::span_for_t<Elements>>
        requires std::is_constructible_v<Span, Elements> && (!std::is_const_v<typename Span::element_type>) &&
                 requires(Range& senders) { std::size(senders); }
    EX_HOT static detail::range_sender_for_t<Range, Span> make_sender(Range&& senders, Elements&& results) {
        const Span room(results);
        if (room.size() < static_cast<std::size_t>(std::size(senders)))
            detail::throw_exception(
                std::length_error("ex::when_all_range has more senders than room for results"));
        return {{{detail::take_senders(std::forward<Range>(senders)), {}, room}}};
    }
};
inline constexpr when_all_range_t when_all_range{};

}  // namespace ex
