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
#include <ex/kit/child_env.hpp>
#include <ex/kit/child_receiver.hpp>
#include <ex/kit/operation_base.hpp>
#include <ex/kit/sender_base.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>

namespace ex {

struct write_env_t;

namespace why {
struct expected_a_sender_and_then_an_environment;
}  // namespace why

namespace detail {

template <class Extra, class Child, class Receiver>
class write_env_operation : public kit::operation_base<Receiver, Extra> {
public:
    using child_receiver = kit::receiver_ref<Receiver, Extra>;

    template <class Source>
    write_env_operation(Source&& extra, Child&& child, Receiver&& next)
        : write_env_operation::operation_base(std::move(next), std::forward<Source>(extra)),
          child_(ex::connect(std::forward<Child>(child),
                             child_receiver{std::addressof(this->receiver), std::addressof(this->data)})) {}

    void start() & noexcept { ex::start(child_); }

private:
    connect_result_t<Child, child_receiver> child_;
};

/// The child's attributes, asked in the environment that the child will see.
template <class Child, class Extra>
struct attributes_in_env : kit::forwarded_attributes<Child> {
    using kit::forwarded_attributes<Child>::query;
    Extra extra;

    template <class Channel, class... Env>
        requires names_scheduler<Channel, env_of_t<const Child&>,
                                 kit::joined_env_t<std::decay_t<Extra>, Env>...>
    constexpr auto query(get_completion_scheduler_t<Channel> ask, const Env&... env) const noexcept {
        return ask(this->inner, detail::join_env(extra, env)...);
    }

    template <class Channel, class... Env,
              class Domain = found_domain_t<Channel, env_of_t<const Child&>,
                                            kit::joined_env_t<std::decay_t<Extra>, Env>...>>
        requires(!std::is_void_v<Domain>)
    static constexpr Domain query(get_completion_domain_t<Channel> /*ask*/, const Env&... /*env*/) noexcept {
        return {};
    }
};

template <class Extra, class Child>
struct [[nodiscard]] write_env_sender
    : kit::sender_base<write_env_sender<Extra, Child>, kit::signatures_t<Child>, write_env_t, Extra, Child> {
    using write_env_sender::sender_base::connect;

    static constexpr bool completes_where_started =
        kit::completes_where_started<Child> && !answers<Extra, get_start_scheduler_t>;

    template <class Env>
    using env_for_children = kit::joined_env_t<Extra, Env>;

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        return kit::signatures_t<kit::like_t<Self, Child>, env_for_children<Env>...>{};
    }

    template <class Self, class Receiver>
    static write_env_operation<Extra, kit::like_t<Self, Child>, Receiver>
    connect(Self&& self, Receiver receiver) noexcept(
        kit::nothrow_connect<Self, Receiver, kit::receiver_ref<Receiver, Extra>>) {
        return {kit::forward_like<Self>(self.data), kit::forward_like<Self>(self.child), std::move(receiver)};
    }

    attributes_in_env<Child, const Extra&> get_env() const noexcept {
        return {{ex::get_env(this->child)}, this->data};
    }
};

}  // namespace detail

/// `write_env(sender, env)` runs the sender with `env` in front of the receiver's forwarding queries.
struct write_env_t : kit::adaptor<write_env_t, why::expected_a_sender_and_then_an_environment> {
    template <sender Sender, kit::storable Env>
    static constexpr detail::write_env_sender<std::decay_t<Env>, std::decay_t<Sender>> make_sender(
        Sender&& sender, Env&& env) noexcept(kit::nothrow_storable<Sender, Env>) {
        return {{std::forward<Env>(env), std::forward<Sender>(sender)}};
    }
};
inline constexpr write_env_t write_env{};

/// `unstoppable(sender)` runs the sender with a never_stop_token.
struct unstoppable_t : kit::closure_adaptor<unstoppable_t, why::expected_one_sender> {
    using no_stop = prop<get_stop_token_t, never_stop_token>;

    template <sender Sender>
    static constexpr detail::made_t<write_env_t, Sender, no_stop> make_sender(Sender&& sender) noexcept(
        kit::nothrow_storable<Sender>) {
        return write_env_t::make_sender(std::forward<Sender>(sender), no_stop{});
    }
};
inline constexpr unstoppable_t unstoppable{};

}  // namespace ex
