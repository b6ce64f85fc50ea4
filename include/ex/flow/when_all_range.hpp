// when_all_range is when_all for a number of senders that is known only at run time.
//
//     std::vector<ex::task<page>> fetches = ...;
//     std::vector<page> pages = co_await ex::when_all_range(std::move(fetches));
//
// The vector is in the order of the senders. Several values make a tuple, and with none there is no vector.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>
#include <vector>

#include <ex/algorithms/when_all_types.hpp>
#include <ex/core/connect.hpp>
#include <ex/detail/ranges.hpp>
#include <ex/flow/when_all_range_awaiter.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/child_env.hpp>
#include <ex/kit/child_receiver.hpp>
#include <ex/kit/children.hpp>
#include <ex/kit/join.hpp>
#include <ex/kit/sender_base.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/stored_completion.hpp>
#include <ex/kit/user_code.hpp>
#include <ex/scopes/spawning.hpp>

namespace ex {

struct when_all_range_t;

namespace why {
struct expected_a_range_of_senders_with_std_move_if_they_cannot_be_copied;
struct the_senders_send_values_of_several_kinds_so_make_them_agree_or_use_into_variant;
}  // namespace why

namespace detail {

template <class Set>
auto when_all_range_signatures() {
    if constexpr (!is_signature_set<Set>) {
        return Set{};
    } else if constexpr (kit::count_of<set_value_t, Set> > 1) {
        return mistake<when_all_range_t,
                       why::the_senders_send_values_of_several_kinds_so_make_them_agree_or_use_into_variant,
                       kit::only_t<set_value_t, Set>>{};
    } else if constexpr (std::is_void_v<single_value_t<Set>>) {
        return kit::merge_t<completion_signatures<set_value_t()>, Set>{};
    } else {
        return kit::merge_t<completion_signatures<set_value_t(std::vector<single_value_t<Set>>)>,
                            kit::without_t<set_value_t, Set>, kit::exception_unless<false>>{};
    }
}

template <class Child, class... Env>
using range_child_signatures_t =
    kit::stored_signatures_t<when_all_range_t, kit::signatures_t<Child, kit::stoppable_env_t<Env>...>>;

template <class Child, class... Env>
using when_all_range_signatures_t =
    decltype(detail::when_all_range_signatures<range_child_signatures_t<Child, Env...>>());

template <class Child, class Receiver>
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

            } else {
                parent->join_.keep_failure(parent->entries_, channel, std::forward<Args>(args)...);
            }
            if (parent->join_.arrive()) parent->complete();
        }

        when_all_range_operation* parent = nullptr;
        kit::slot<connect_result_t<Child, child_receiver>> child;
    };

    using allocator = typename traits_for<entry, decltype(detail::spawn_allocator(
                                                     std::declval<env_of_t<Receiver>>()))>::allocator_type;

public:
    using operation_state_concept = operation_state_tag;

    template <class Children>
    when_all_range_operation(Children& children, Receiver& receiver)
        : receiver_(std::move(receiver)),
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
        join_.attach(detail::receiver_token(receiver_));
        if (entries_.empty()) return complete();
        starter_.start(entries_.data(), entries_.size());
    }

private:
    void complete() noexcept {
        if (join_.report_to(receiver_)) return;
        if constexpr (std::is_void_v<value>) {
            ex::set_value(std::move(receiver_));
        } else {
            kit::send_result_of(receiver_, [this] {
                std::vector<value> values;
                values.reserve(entries_.size());
                for (entry& each : entries_)
                    each.get().apply([&](auto&... own) { values.emplace_back(std::move(own)...); });
                return values;
            });
        }
    }

    Receiver receiver_;
    kit::join<receiver_token_t<Receiver>, when_all_range_signatures_t<Child, env_of_t<Receiver>>> join_;
    kit::ordered_start starter_;
    std::vector<entry, allocator> entries_;
};

template <class Child>
struct sender_vector : std::vector<Child>, copyable_as<Child> {};

template <class Child>
struct [[nodiscard]] when_all_range_sender
    : kit::sender_base<when_all_range_sender<Child>, when_all_range_signatures_t<Child>, when_all_range_t,
                       sender_vector<Child>> {
    using when_all_range_sender::sender_base::connect;

    static constexpr bool completes_where_started = kit::completes_where_started<Child>;

    template <class Env>
    using env_for_children = kit::stoppable_env_t<Env>;

    const std::vector<Child>& child_senders() const noexcept { return this->data; }

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        return when_all_range_signatures_t<kit::like_t<Self, Child>, Env...>{};
    }

    template <class Self, class Receiver>
    static when_all_range_operation<kit::like_t<Self, Child>, Receiver> connect(Self&& self,
                                                                                Receiver receiver) {
        return {self.data, receiver};
    }
};

}  // namespace detail

/// `when_all_range(senders)` runs a range of senders at the same time and sends a std::vector of their
/// values, in order. Failures are as in when_all. The senders are moved out of an rvalue container and
/// copied out of any other range. It allocates their operations in one block. Beyond the standard.
struct when_all_range_t
    : kit::algorithm<when_all_range_t,
                     why::expected_a_range_of_senders_with_std_move_if_they_cannot_be_copied> {
    template <detail::range Range, class Child = detail::element_t<Range>>
        requires sender<Child> && std::is_constructible_v<Child, detail::source_t<Range>>
    static detail::when_all_range_sender<Child> make_sender(Range&& senders) {
        if constexpr (std::is_same_v<Range, std::vector<Child>>) {
            return {{{std::forward<Range>(senders), {}}}};
        } else {
            std::vector<Child> children;
            if constexpr (requires { children.reserve(senders.size()); }) {
                children.reserve(static_cast<std::size_t>(senders.size()));
            }
            for (auto&& each : senders) children.emplace_back(static_cast<detail::source_t<Range>&&>(each));
            return {{{std::move(children), {}}}};
        }
    }
};
inline constexpr when_all_range_t when_all_range{};

}  // namespace ex
