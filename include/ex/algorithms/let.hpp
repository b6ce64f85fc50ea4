// let_value is `then` for a next step that is itself asynchronous: its function returns a sender, which is
// connected and started in turn.
//
//     read_request(socket) | ex::let_value([](request& r) { return fetch(r.url); })
//
// The function gets lvalues, which live until the second sender has completed, so that sender may refer to
// them. let_error and let_stopped do the same with an error or a stop.
#pragma once

#include <memory>
#include <type_traits>
#include <utility>

#include <ex/algorithms/let_types.hpp>
#include <ex/detail/one_of.hpp>
#include <ex/detail/pack.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/child_receiver.hpp>
#include <ex/kit/operation_base.hpp>
#include <ex/kit/release_permits.hpp>
#include <ex/kit/user_code.hpp>

namespace ex {
namespace detail {

template <class Tag, class Channel, class Function, class Child, class Receiver>
class let_operation {
    using outer_env = env_of_t<Receiver>;
    using start_place = where_it_completes_t<Channel, Child, outer_env>;
    using first_receiver = reporting_receiver<let_operation, child_env_t<Receiver>>;
    using second_receiver = receiver_with_env<start_place, Receiver>;
    using first_operation = connect_result_t<Child, first_receiver>;

    // The first sender may have several signatures, each with its own arguments and second operation.
    template <class... Args>
    using arguments_for = pack<std::decay_t<Args>...>;
    template <class... Args>
    using operation_for = connect_result_t<second_sender_t<Function, Args...>,
                                           ending_step_t<second_receiver, arguments_for<Args...>>>;
    template <class... Seconds>
    using first_or = one_of_unique<first_operation, Seconds...>;
    using first_signatures = child_signatures_t<Child, outer_env>;

public:
    using operation_state_concept = operation_state_tag;

    template <class Source>
    let_operation(Child&& child, Source&& function, Receiver& receiver)
        : function_(detail::data_for(receiver, std::forward<Source>(function))),
          receiver_(std::move(receiver)),
          start_place_(detail::where_it_completes<Channel>(child, env_for_child())) {
        running_.emplace_from([&] { return ex::connect(std::forward<Child>(child), first_receiver{this}); });
    }
    let_operation(let_operation&&) = delete;

    void start() & noexcept { ex::start(running_.template get<first_operation>()); }

private:
    friend first_receiver;

    child_env_t<Receiver> env_for_child() const noexcept { return detail::child_env(receiver_); }

    template <class Arrived, class... Args>
    void child_completed([[maybe_unused]] Arrived pass_on, Args&&... args) noexcept {
        if constexpr (std::is_same_v<Arrived, Channel>) {
            constexpr bool nothrow =
                !has_signature<let_signatures_t<Tag, Channel, Function, Child, outer_env>,
                               set_error_t(std::exception_ptr)>;
            if (detail::try_or_set_error<nothrow>(receiver_,
                                                  [&] { connect_second(std::forward<Args>(args)...); })) {
                ex::start(running_.template get<operation_for<Args...>>());
            }
        } else {
            pass_on(std::move(receiver_), std::forward<Args>(args)...);
        }
    }

    template <class... Args>
    void connect_second(Args&&... args) {
        // Copy first: the arguments may live in the first operation, which makes way for the second.
        auto& kept = arguments_.emplace_from([&] { return detail::make_pack(std::forward<Args>(args)...); });
        rollback on_failure([this] { arguments_.reset(); });
        const auto connect_next = [&](auto&... values) {
            const second_receiver next{{std::addressof(receiver_)}, &start_place_};
            return ex::connect(detail::invoke(std::move(function_), values...),
                               detail::ending_step(next, kept));
        };
        running_.emplace_from([&] { return kept.apply(connect_next); });
        on_failure.dismiss();
    }

    Function function_;
    Receiver receiver_;
    start_place start_place_;
    gather_t<Channel, first_signatures, arguments_for, one_of_unique> arguments_;
    gather_t<Channel, first_signatures, operation_for, first_or> running_;  // last, so destroyed first
};

template <class Tag, class Channel, class Function, class Child>
struct [[nodiscard]] let_sender : with_value_tuple<let_signatures_t<Tag, Channel, Function, Child>> {
    using sender_concept = sender_tag;
    template <class Connected, class Receiver>
    using operation = let_operation<Tag, Channel, Function, Connected, Receiver>;

    EX_NO_UNIQUE_ADDRESS Tag tag;
    EX_NO_UNIQUE_ADDRESS Function function;
    Child child;

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        return let_signatures_t<Tag, Channel, Function, member_t<Self, Child>, Env...>{};
    }

    template <receiver Receiver>
    operation<Child, Receiver> connect(Receiver receiver) && noexcept(
        nothrow_data_for<Function, Receiver> &&
        nothrow_reporting_to<Child, operation<Child, Receiver>, Receiver>) {
        return {std::move(child), std::move(function), receiver};
    }

    template <receiver Receiver>
        requires copyable<Function, Child>
    operation<const Child&, Receiver> connect(Receiver receiver) const& noexcept(
        nothrow_data_for<const Function&, Receiver> &&
        nothrow_reporting_to<const Child&, operation<const Child&, Receiver>, Receiver>) {
        return {child, function, receiver};
    }

    let_attributes<Tag, Channel, Function, Child> get_env() const noexcept { return {{ex::get_env(child)}}; }
};

template <class Tag, class Channel, class Usage = why::expected_a_sender_and_then_a_function>
struct let_adaptor : adaptor<Tag, Usage> {
    template <sender Sender, storable Function>
        requires(!std::is_same_v<Channel, set_stopped_t> || invocable<std::decay_t<Function>>)
    static constexpr let_sender<Tag, Channel, std::decay_t<Function>, std::decay_t<Sender>> make_sender(
        Sender&& sender, Function&& function) noexcept(nothrow_storable<Sender, Function>) {
        return {{}, {}, std::forward<Function>(function), std::forward<Sender>(sender)};
    }
};

}  // namespace detail

/// `let_value(sender, f)` runs the sender `f(values...)` next.
struct let_value_t : detail::let_adaptor<let_value_t, set_value_t> {};
inline constexpr let_value_t let_value{};

/// `let_error(sender, f)` runs the sender `f(error)` if the first one fails.
struct let_error_t : detail::let_adaptor<let_error_t, set_error_t> {};
inline constexpr let_error_t let_error{};

/// `let_stopped(sender, f)` runs the sender `f()` if the first one is cancelled.
struct let_stopped_t : detail::let_adaptor<let_stopped_t, set_stopped_t,
                                           why::expected_a_sender_and_then_a_function_with_no_parameters> {};
inline constexpr let_stopped_t let_stopped{};

}  // namespace ex
