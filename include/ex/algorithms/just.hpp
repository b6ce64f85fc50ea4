// just, just_error and just_stopped: senders that complete at once, inside start().
//
//     ex::just(6, 7)               // set_value(6, 7)
//     ex::just_error(error_code)   // set_error(error_code)
//     ex::just_stopped()           // set_stopped()
#pragma once

#include <type_traits>
#include <utility>

#include <ex/detail/pack.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/attributes.hpp>
#include <ex/kit/operation_base.hpp>

namespace ex {
namespace why {
struct expected_values_that_can_be_moved_or_copied;
struct expected_exactly_one_error;
struct expected_no_arguments;
}  // namespace why

namespace detail {

template <class Channel, class Receiver, class... Values>
class just_operation {
public:
    using operation_state_concept = operation_state_tag;

    template <class... Sources>
    constexpr explicit just_operation(Receiver& receiver, Sources&&... values)
        : values_{{Values(detail::data_for(receiver, std::forward<Sources>(values)))}...},
          receiver_(std::move(receiver)) {}
    just_operation(just_operation&&) = delete;

    constexpr void start() & noexcept {
        values_.apply([this](Values&... values) { Channel{}(std::move(receiver_), std::move(values)...); });
    }

private:
    EX_NO_UNIQUE_ADDRESS pack<Values...> values_;
    EX_NO_UNIQUE_ADDRESS Receiver receiver_;
};

template <class Tag, class Channel, class... Values>
struct [[nodiscard]] just_sender : with_value_tuple<completion_signatures<Channel(Values...)>> {
    using sender_concept = sender_tag;
    template <class Receiver>
    using operation = just_operation<Channel, Receiver, Values...>;
    static constexpr bool completes_where_started = true;

    EX_NO_UNIQUE_ADDRESS Tag tag;
    pack<Values...> values;

    template <class Self, class... Env>
    static consteval completion_signatures<Channel(Values...)> get_completion_signatures() {
        return {};
    }

    template <receiver Receiver>
    constexpr operation<Receiver> connect(Receiver receiver) && noexcept(
        nothrow_data_for<pack<Values...>, Receiver>) {
        return values.apply(
            [&](Values&... each) { return operation<Receiver>(receiver, std::move(each)...); });
    }

    template <receiver Receiver>
        requires copyable<Values...>
    constexpr operation<Receiver> connect(Receiver receiver) const& noexcept(
        nothrow_data_for<const pack<Values...>&, Receiver>) {
        return values.apply([&](const Values&... each) { return operation<Receiver>(receiver, each...); });
    }

    static constexpr inline_attributes<Channel> get_env() noexcept { return {}; }
};

template <class Tag, class Channel, class Usage>
struct just_algorithm : algorithm<Tag, Usage> {
    template <class... Values>
        requires storable<Values...> && is_completion_signature<Channel(std::decay_t<Values>...)>
    static constexpr just_sender<Tag, Channel, std::decay_t<Values>...> make_sender(
        Values&&... values) noexcept(nothrow_storable<Values...>) {
        return {{}, {}, {{std::decay_t<Values>(std::forward<Values>(values))}...}};
    }
};

}  // namespace detail

/// `just(values...)` sends copies of the values.
struct just_t
    : detail::just_algorithm<just_t, set_value_t, why::expected_values_that_can_be_moved_or_copied> {};
inline constexpr just_t just{};

/// `just_error(error)` fails with a copy of the error.
struct just_error_t : detail::just_algorithm<just_error_t, set_error_t, why::expected_exactly_one_error> {};
inline constexpr just_error_t just_error{};

/// `just_stopped()` completes as cancelled.
struct just_stopped_t : detail::just_algorithm<just_stopped_t, set_stopped_t, why::expected_no_arguments> {};
inline constexpr just_stopped_t just_stopped{};

}  // namespace ex
