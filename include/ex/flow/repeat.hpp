// repeat and repeat_until run a sender again and again, each time from a fresh copy.
//
//     poll(device) | ex::repeat()          // until it fails or is stopped
//     ping(host) | ex::repeat(3)
//     try_lock(file) | ex::repeat_until()  // until it sends true
//
// Each round begins on the start scheduler, with a look at the stop token. The stack does not grow.
#pragma once

#include <type_traits>
#include <utility>

#include <ex/core/errors/dropped_sender.hpp>
#include <ex/flow/loop.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/attributes.hpp>
#include <ex/kit/sender_base.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>

namespace ex {

struct repeat_until_t;

namespace why {
struct expected_a_sender_and_perhaps_a_count;
struct the_sender_runs_more_than_once_so_it_must_be_copyable_or_made_anew_by_let_value;
struct the_sender_must_send_one_bool_that_says_whether_to_stop;
}  // namespace why

namespace detail {

template <class Tag, class Child>
using not_copyable_mistake =
    mistake<Tag, why::the_sender_runs_more_than_once_so_it_must_be_copyable_or_made_anew_by_let_value, Child>;

template <class Child, class... Env>
concept nothrow_rerun =
    kit::nothrow_storable<const Child&> && nothrow_connectable_in<Child, forwarding_env_t<Env>...>;

/// How many rounds are left, or `endless`.
using round_count = unsigned long long;
inline constexpr round_count endless = ~round_count{0};

template <class Tag, class Child>
struct repeat_plan {
    using channel = set_value_t;
    template <class... Env>
    static constexpr bool nothrow = nothrow_rerun<Child, Env...>;
    static constexpr bool rounds_give_result = false;
    Child child;
    round_count rounds;

    Child next_round() const { return child; }
    bool is_over() const noexcept { return rounds == 0; }

    template <class... Values>
    bool is_last([[maybe_unused]] const Values&... values) noexcept {
        if constexpr (std::is_same_v<Tag, repeat_until_t>) {
            return (values && ...);
        } else {
            if (rounds != endless) --rounds;
            return is_over();
        }
    }
};

struct repeat_until_rule {
    template <class... Args>
        requires(!std::is_same_v<list<std::decay_t<Args>...>, list<bool>>)
    static mistake<repeat_until_t, why::the_sender_must_send_one_bool_that_says_whether_to_stop,
                   set_value_t(Args...)>
        rewrite(set_value_t (*)(Args...));
};

/// With a count of zero it completes where it starts, so it cannot say where it completes. A device is still
/// offered the whole loop, which it can run without coming back after each round.
template <class Child>
struct repeat_attributes : kit::forwarded_attributes<Child> {
    using kit::forwarded_attributes<Child>::query;

    template <class Env,
              device_domain Domain = completion_domain_t<void, const Child&, forwarding_env_t<Env>>>
    static constexpr Domain query(get_completion_domain_t<> /*ask*/, const Env& /*env*/) noexcept {
        return {};
    }
};

template <class Tag, class Child>
struct [[nodiscard]] repeat_sender
    : kit::sender_base<repeat_sender<Tag, Child>, completion_signatures<set_value_t()>, Tag, round_count,
                       Child> {
    using repeat_sender::sender_base::connect;
    using plan = repeat_plan<Tag, Child>;

    static constexpr bool completes_where_started = kit::completes_where_started<Child>;

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        using rule =
            std::conditional_t<std::is_same_v<Tag, repeat_until_t>, repeat_until_rule, dropping_rule<Tag>>;
        using checked = kit::rewrite_t<kit::child_signatures_t<Child, Env...>, rule>;
        if constexpr (!copyable<Child>) {
            return not_copyable_mistake<Tag, Child>{};
        } else if constexpr (!is_signature_set<checked>) {
            return checked{};
        } else {
            return loop_signatures_t<plan, void, Env...>{};
        }
    }

    template <class Self, class Receiver>
    static loop_operation<plan, void, Receiver> connect(Self&& self, Receiver receiver) noexcept(
        kit::nothrow_storable<Child, kit::like_t<Self, Child>>) {
        return {plan{kit::forward_like<Self>(self.child), self.data}, receiver};
    }

    repeat_attributes<Child> get_env() const noexcept { return {{ex::get_env(this->child)}}; }
};

}  // namespace detail

/// `repeat(sender)` runs the sender until it fails or is stopped; `repeat(sender, count)` at most `count`
/// times. The sender's values are dropped. It does not allocate. Beyond the standard.
struct repeat_t : kit::closure_adaptor<repeat_t, why::expected_a_sender_and_perhaps_a_count> {
    template <sender Sender, std::integral Count = detail::round_count>
    static constexpr detail::repeat_sender<repeat_t, std::decay_t<Sender>> make_sender(
        Sender&& sender, Count count = detail::endless) noexcept(kit::nothrow_storable<Sender>) {
        return {{count > 0 ? static_cast<detail::round_count>(count) : 0, std::forward<Sender>(sender)}};
    }
};
inline constexpr repeat_t repeat{};

/// `repeat_until(sender)` runs the sender until it sends true, and then sends nothing. It does not
/// allocate. Beyond the standard.
struct repeat_until_t : kit::closure_adaptor<repeat_until_t, why::expected_one_sender> {
    template <sender Sender>
    static constexpr detail::repeat_sender<repeat_until_t, std::decay_t<Sender>> make_sender(
        Sender&& sender) noexcept(kit::nothrow_storable<Sender>) {
        return {{detail::endless, std::forward<Sender>(sender)}};
    }
};
inline constexpr repeat_until_t repeat_until{};

}  // namespace ex
