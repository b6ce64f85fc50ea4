// stopped_as_error turns cancellation into an error of your choice.
//
//     download(url) | ex::stopped_as_error(std::make_error_code(std::errc::operation_canceled))
#pragma once

#include <type_traits>
#include <utility>

#include <ex/algorithms/call_sender.hpp>
#include <ex/algorithms/lowered_sender.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/sender_base.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>

namespace ex {

struct stopped_as_error_t;

namespace why {
struct expected_a_sender_and_then_an_error;
}  // namespace why

namespace detail {

template <class Error>
struct stopped_as_error_rule {
    using channel = set_stopped_t;
    static completion_signatures<set_error_t(Error)> rewrite(set_stopped_t (*)());
};

template <class Error, class Child>
struct [[nodiscard]] stopped_as_error_sender
    : lowered_sender<stopped_as_error_sender<Error, Child>,
                     kit::rewrite_t<kit::signatures_t<Child>, stopped_as_error_rule<Error>>,
                     stopped_as_error_t, Error, Child> {
    static constexpr bool completes_where_started = kit::completes_where_started<Child>;

    kit::adaptor_attributes<Child, stopped_as_error_rule<Error>> get_env() const noexcept {
        return {{ex::get_env(this->child)}};
    }
};

}  // namespace detail

/// `stopped_as_error(sender, error)` fails with `error` if the sender is cancelled.
struct stopped_as_error_t : kit::adaptor<stopped_as_error_t, why::expected_a_sender_and_then_an_error> {
    template <sender Sender, kit::storable Error>
    static constexpr detail::stopped_as_error_sender<std::decay_t<Error>, std::decay_t<Sender>> make_sender(
        Sender&& sender, Error&& error) noexcept(kit::nothrow_storable<Sender, Error>) {
        return {{std::forward<Error>(error), std::forward<Sender>(sender)}};
    }

    /// What it stands for, and becomes when it is connected.
    template <detail::sender_for<stopped_as_error_t> Sender, class Env>
    static constexpr auto transform_sender(
        set_value_t /*pass*/, Sender&& sender,
        const Env& /*env*/) noexcept(kit::nothrow_storable<Sender, std::decay_t<Sender>>) {
        auto failure = just_error_t::make_sender(kit::forward_like<Sender>(sender.data));
        return let_stopped_t::make_sender(kit::forward_like<Sender>(sender.child),
                                          detail::returning<decltype(failure)>{std::move(failure)});
    }
};
inline constexpr stopped_as_error_t stopped_as_error{};

}  // namespace ex
