// write_env changes what a sender sees of its environment; unstoppable hides stop requests from it.
//
//     work | ex::write_env(ex::prop{ex::get_allocator, arena})
//     ex::unstoppable(cleanup)
#pragma once

#include <memory>
#include <type_traits>
#include <utility>

#include <ex/kit/algorithm.hpp>
#include <ex/kit/attributes.hpp>
#include <ex/kit/child_receiver.hpp>
#include <ex/kit/operation_base.hpp>

namespace ex {

struct write_env_t;

namespace why {
struct expected_a_sender_and_then_an_environment;
}  // namespace why

namespace detail {

template <class Child, class Extra, class Receiver>
class write_env_operation {
public:
    using operation_state_concept = operation_state_tag;
    using child_receiver = receiver_with_env<Extra, Receiver>;

    template <class Source>
    write_env_operation(Child&& child, Source&& extra, Receiver& receiver)
        : extra_(detail::data_for(receiver, std::forward<Source>(extra))),
          receiver_(std::move(receiver)),
          child_(ex::connect(std::forward<Child>(child),
                             child_receiver{{std::addressof(receiver_)}, std::addressof(extra_)})) {}
    write_env_operation(write_env_operation&&) = delete;

    void start() & noexcept { ex::start(child_); }

private:
    Extra extra_;
    Receiver receiver_;
    connect_result_t<Child, child_receiver> child_;
};

/// The child's attributes, asked in the environment that the child will see.
template <class Child, class Extra>
struct attributes_in_env : forwarded_attributes<Child> {
    using forwarded_attributes<Child>::query;
    Extra extra;

    template <class Channel, class... Env>
        requires names_scheduler<Channel, env_of_t<const Child&>, joined_env_t<std::decay_t<Extra>, Env>...>
    constexpr auto query(get_completion_scheduler_t<Channel> ask, const Env&... env) const noexcept {
        return ask(this->inner, detail::join_env(extra, env)...);
    }

    template <class Channel, class... Env,
              class Domain =
                  found_domain_t<Channel, env_of_t<const Child&>, joined_env_t<std::decay_t<Extra>, Env>...>>
        requires(!std::is_void_v<Domain>)
    static constexpr Domain query(get_completion_domain_t<Channel> /*ask*/, const Env&... /*env*/) noexcept {
        return {};
    }
};

template <class Extra, class Child, class Tag = write_env_t>
struct [[nodiscard]] write_env_sender : with_value_tuple<signatures_t<Child>> {
    using sender_concept = sender_tag;
    static constexpr bool completes_where_started =
        detail::completes_where_started<Child> && !answers<Extra, get_start_scheduler_t>;

    EX_NO_UNIQUE_ADDRESS Tag tag;
    Extra extra;
    Child child;

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        return signatures_t<member_t<Self, Child>, joined_env_t<Extra, Env>...>{};
    }

    template <receiver Receiver>
    write_env_operation<Child, Extra, Receiver> connect(Receiver receiver) && noexcept(
        nothrow_data_for<Extra, Receiver> && nothrow_connectable<Child, receiver_with_env<Extra, Receiver>>) {
        return {std::move(child), std::move(extra), receiver};
    }

    template <receiver Receiver>
        requires copyable<Extra, Child>
    write_env_operation<const Child&, Extra, Receiver> connect(Receiver receiver) const& noexcept(
        nothrow_data_for<const Extra&, Receiver> &&
        nothrow_connectable<const Child&, receiver_with_env<Extra, Receiver>>) {
        return {child, extra, receiver};
    }

    attributes_in_env<Child, const Extra&> get_env() const noexcept { return {{ex::get_env(child)}, extra}; }
};

}  // namespace detail

/// `write_env(sender, env)` runs the sender with `env` in front of the receiver's forwarding queries.
struct write_env_t : detail::adaptor<write_env_t, why::expected_a_sender_and_then_an_environment> {
    template <sender Sender, detail::storable Env>
    static constexpr detail::write_env_sender<std::decay_t<Env>, std::decay_t<Sender>> make_sender(
        Sender&& sender, Env&& env) noexcept(detail::nothrow_storable<Sender, Env>) {
        return {{}, {}, std::forward<Env>(env), std::forward<Sender>(sender)};
    }
};
inline constexpr write_env_t write_env{};

/// `unstoppable(sender)` runs the sender with a never_stop_token.
struct unstoppable_t : detail::closure_adaptor<unstoppable_t, why::expected_one_sender> {
    using no_stop = prop<get_stop_token_t, never_stop_token>;

    template <sender Sender>
    static constexpr detail::made_t<write_env_t, Sender, no_stop> make_sender(Sender&& sender) noexcept(
        detail::nothrow_storable<Sender>) {
        return write_env_t::make_sender(std::forward<Sender>(sender), no_stop{});
    }
};
inline constexpr unstoppable_t unstoppable{};

}  // namespace ex
