// tap(f) shows each value to f, and then passes it on. An exception from f becomes an error.
#pragma once

#include <type_traits>
#include <utility>

#include <ex/kit.hpp>

struct tap_t;

template <class Function, class Child, class Receiver>
struct tap_operation : ex::kit::operation_base<Receiver, Function> {
    using child_receiver = ex::kit::reporting_receiver<tap_operation, ex::kit::last_child_env_t<Receiver>>;
    ex::connect_result_t<Child, child_receiver> inner;

    tap_operation(Function function, Child&& child, Receiver&& next)
        : tap_operation::operation_base(std::move(next), std::move(function)),
          inner(ex::connect(std::forward<Child>(child), child_receiver{this})) {}

    void start() & noexcept { ex::start(inner); }
    auto env_for_child() const noexcept { return ex::kit::last_child_env(this->receiver); }

    template <class Channel, class... Args>
    void child_completed(Channel channel, Args&&... args) noexcept {
        if constexpr (std::is_same_v<Channel, ex::set_value_t>) {
            constexpr bool nothrow = std::is_nothrow_invocable_v<Function&, Args&...>;
            if (!ex::kit::try_or_set_error<nothrow>(this->receiver, [&] { this->data(args...); })) return;
        }
        channel(std::move(this->receiver), std::forward<Args>(args)...);
    }
};

template <class Function>
struct tap_rule {
    using channel = ex::set_value_t;
    template <class... Values,
              class Call = ex::kit::result_signatures_t<tap_t, Function&, channel(Values&...)>>
    static auto rewrite(channel (*)(Values...))
        -> ex::kit::merge_t<ex::completion_signatures<channel(Values...)>, ex::kit::without_t<channel, Call>>;
};

template <class Function, class Child>
struct tap_sender
    : ex::kit::adaptor_sender<tap_sender<Function, Child>, tap_t, Function, Child, tap_rule<Function>> {
    using tap_sender::adaptor_sender::connect;

    template <class Receiver>
    static tap_operation<Function, Child, Receiver> connect(tap_sender&& self, Receiver receiver) {
        return {std::move(self.data), std::move(self.child), std::move(receiver)};
    }
};

struct tap_t : ex::kit::adaptor<tap_t, ex::why::expected_a_sender_and_then_a_function> {
    template <ex::sender Sender, ex::kit::storable Function>
    static tap_sender<Function, Sender> make_sender(Sender sender, Function function) {
        return {{std::move(function), std::move(sender)}};
    }
};
inline constexpr tap_t tap{};
