// let_value is `then` for a next step that is itself asynchronous: its function returns a sender, which is
// connected and started in turn.
//
//     read_request(socket) | ex::let_value([](request& r) { return fetch(r.url); })
//
// The function gets lvalues, which live until the second sender has completed, so that sender may refer to
// them. let_error and let_stopped do the same with an error or a stop.
//
// let_types.hpp works out what they send and where they complete.
#pragma once

#include <exception>
#include <memory>
#include <type_traits>
#include <utility>

#include <ex/algorithms/let_types.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/child_env.hpp>
#include <ex/kit/child_receiver.hpp>
#include <ex/kit/operation_base.hpp>
#include <ex/kit/release_permits.hpp>
#include <ex/kit/sender_base.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/user_code.hpp>

namespace ex {

/// Goes to the second sender, and passes its completion on. `Place` tells that sender where it is started.
template <class Receiver, class Place, class Arguments>
struct let_second_receiver {
    using receiver_concept = receiver_tag;

    Receiver* receiver;
    const Place* place;
    Arguments* arguments;

    template <class... Values>
    void set_value(Values&&... values) && noexcept {
        ex::set_value(end_step(values...), std::forward<Values>(values)...);
    }

    template <class Error>
    void set_error(Error&& error) && noexcept {
        ex::set_error(end_step(), std::forward<Error>(error));
    }

    void set_stopped() && noexcept { ex::set_stopped(end_step()); }

    kit::last_child_env_t<Receiver, Place> get_env() const noexcept {
        return kit::last_child_env(*receiver, *place);
    }

    /// The arguments live on, but a semaphore's permit among them is given back now, unless it is passed on.
    template <class... Results>
    Receiver&& end_step(const Results&... results) const noexcept {
        arguments->visit(
            [&](auto& kept) { std::move(kept).apply(kit::release_permits.unless_in(results...)); });
        return std::move(*receiver);
    }
};

/// Runs the first sender, and then the second in the same space.
template <class Tag, class Channel, class Function, class Child, class Receiver>
class let_operation : public kit::operation_base<Receiver> {
    using outer_env = env_of_t<Receiver>;
    using first_signatures = kit::child_signatures_t<Child, outer_env>;
    using place = kit::env_after_t<Channel, Child, outer_env>;

    // Under let_error and let_stopped, a value of the first sender is the result.
    static constexpr bool first_is_last = !std::is_same_v<Channel, set_value_t>;
    using first_env =
        std::conditional_t<first_is_last, kit::last_child_env_t<Receiver>, kit::child_env_t<Receiver>>;

public:
    /// It calls child_completed() and env_for_child().
    using first_receiver = kit::reporting_receiver<let_operation, first_env>;

    let_operation(Function&& function, Child&& child, Receiver&& next)
        : let_operation::operation_base(std::move(next)),
          function_(std::move(function)),
          place_(kit::env_after<Channel>(child, kit::child_env(this->receiver))) {
        running_.emplace_from([&] { return ex::connect(std::move(child), first_receiver{this}); });
    }

    void start() & noexcept { ex::start(running_.template get<first_operation>()); }

private:
    friend first_receiver;

    // The first sender may have several signatures. Each has its own arguments, and its own second operation.
    template <class... Args>
    using copies_of = kit::pack<std::decay_t<Args>...>;
    using arguments = kit::gather_t<Channel, first_signatures, copies_of, kit::one_of>;

    using first_operation = connect_result_t<Child, first_receiver>;
    using second_receiver = let_second_receiver<Receiver, place, arguments>;
    template <class... Args>
    using second_operation = connect_result_t<let_second_sender_t<Function, Args...>, second_receiver>;
    template <class... Seconds>
    using first_or = kit::one_of<first_operation, Seconds...>;

    static constexpr bool nothrow =
        !kit::has_signature<let_signatures_t<Tag, Channel, Function, Child, outer_env>,
                            set_error_t(std::exception_ptr)>;

    first_env env_for_child() const noexcept {
        if constexpr (first_is_last) {
            return kit::last_child_env(this->receiver);
        } else {
            return kit::child_env(this->receiver);
        }
    }

    template <class Arrived, class... Args>
    void child_completed([[maybe_unused]] Arrived pass_on, Args&&... args) noexcept {
        if constexpr (std::is_same_v<Arrived, Channel>) {
            // A second sender that is ready at once still comes before the rivals in a when_any.
            [[maybe_unused]] const auto rivals = kit::give_back_claim(this->receiver);
            second_receiver next{std::addressof(this->receiver), std::addressof(place_),
                                 std::addressof(arguments_)};
            if (kit::try_or_set_error<nothrow>(next,
                                               [&] { connect_second(next, std::forward<Args>(args)...); })) {
                ex::start(running_.template get<second_operation<Args...>>());
            }
        } else {
            pass_on(std::move(this->receiver), std::forward<Args>(args)...);
        }
    }

    template <class... Args>
    void connect_second(const second_receiver& next, Args&&... args) {
        // The arguments may live in the first operation, so they are copied before it makes way for the
        // second.
        auto& kept = arguments_.emplace_from([&] { return kit::make_pack(std::forward<Args>(args)...); });
        running_.emplace_from([&] {
            return kept.apply([&](auto&... values) {
                return ex::connect(kit::invoke(std::move(function_), values...), second_receiver(next));
            });
        });
    }

    Function function_;
    place place_;
    arguments arguments_;
    // This is last, so that it is destroyed first.
    kit::gather_t<Channel, first_signatures, second_operation, first_or> running_;
};

/// `Channel` is the one whose completions go to the function.
template <class Tag, class Channel, class Function, class Child>
struct [[nodiscard]] let_sender
    : kit::sender_base<let_sender<Tag, Channel, Function, Child>,
                       let_signatures_t<Tag, Channel, Function, Child>, Tag, Function, Child> {
    using let_sender::sender_base::connect;

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        return let_signatures_t<Tag, Channel, Function, Child, Env...>{};
    }

    template <class Receiver, class Operation = let_operation<Tag, Channel, Function, Child, Receiver>>
    static Operation connect(let_sender&& self, Receiver receiver) noexcept(
        kit::nothrow_connect<let_sender, Receiver, typename Operation::first_receiver>) {
        return {std::move(self.data), std::move(self.child), std::move(receiver)};
    }

    let_attributes<Tag, Channel, Function, Child> get_env() const noexcept {
        return {{ex::get_env(this->child)}};
    }
};

/// What the three function objects share.
template <class Tag, class Channel, class Usage = why::expected_a_sender_and_then_a_function>
struct let_adaptor : kit::adaptor<Tag, Usage> {
    template <sender Sender, kit::storable Function>
        requires(!std::is_same_v<Channel, set_stopped_t> || std::is_invocable_v<std::decay_t<Function>>)
    static constexpr let_sender<Tag, Channel, std::decay_t<Function>, std::decay_t<Sender>> make_sender(
        Sender&& sender, Function&& function) noexcept(kit::nothrow_storable<Sender, Function>) {
        return {{std::forward<Function>(function), std::forward<Sender>(sender)}};
    }
};

/// `let_value(sender, f)` runs the sender `f(values...)` next.
struct let_value_t : let_adaptor<let_value_t, set_value_t> {};
inline constexpr let_value_t let_value{};

/// `let_error(sender, f)` runs the sender `f(error)` if the first one fails.
struct let_error_t : let_adaptor<let_error_t, set_error_t> {};
inline constexpr let_error_t let_error{};

/// `let_stopped(sender, f)` runs the sender `f()` if the first one is cancelled.
struct let_stopped_t : let_adaptor<let_stopped_t, set_stopped_t,
                                   why::expected_a_sender_and_then_a_function_with_no_parameters> {};
inline constexpr let_stopped_t let_stopped{};

}  // namespace ex
