// stopped_as_error turns cancellation into an error of your choice.
//
//     download(url) | ex::stopped_as_error(std::make_error_code(std::errc::operation_canceled))
#pragma once

#include <type_traits>
#include <utility>

#include <ex/kit/algorithm.hpp>
#include <ex/kit/attributes.hpp>
#include <ex/kit/claim.hpp>
#include <ex/kit/operation_base.hpp>

namespace ex {

struct stopped_as_error_t;

namespace why {
struct expected_a_sender_and_then_an_error;
}  // namespace why

namespace detail {

template <class Replacement, class Receiver>
struct stopped_as_error_receiver {
    using receiver_concept = receiver_tag;
    EX_NO_UNIQUE_ADDRESS Replacement replacement;
    EX_NO_UNIQUE_ADDRESS Receiver receiver;

    template <class... Values>
    void set_value(Values&&... values) && noexcept {
        ex::set_value(std::move(receiver), std::forward<Values>(values)...);
    }
    template <class Error>
    void set_error(Error&& error) && noexcept {
        ex::set_error(std::move(receiver), std::forward<Error>(error));
    }
    void set_stopped() && noexcept { ex::set_error(std::move(receiver), std::move(replacement)); }
    last_child_env_t<Receiver> get_env() const noexcept { return detail::last_child_env(receiver); }
};

template <class Error>
struct stopped_as_error_rule {
    using channel = set_stopped_t;
    static completion_signatures<set_error_t(Error)> rewrite(set_stopped_t (*)());
};

template <class Error, class Child, class Tag = stopped_as_error_t>
struct [[nodiscard]] stopped_as_error_sender : with_value_tuple<signatures_t<Child>> {
    using sender_concept = sender_tag;
    using rule = stopped_as_error_rule<Error>;
    template <class Receiver>
    using child_receiver = stopped_as_error_receiver<Error, Receiver>;
    static constexpr bool completes_where_started = detail::completes_where_started<Child>;

    EX_NO_UNIQUE_ADDRESS Tag tag;
    Error error;
    Child child;

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        return rewrite_t<child_signatures_t<member_t<Self, Child>, Env...>, rule>{};
    }

    template <receiver Receiver>
    auto connect(Receiver receiver) && noexcept(
        nothrow_connect_with_data<child_receiver<Receiver>, Child, Error>) {
        return detail::connect_with_data<child_receiver<Receiver>>(std::move(child), std::move(error),
                                                                   receiver);
    }

    template <receiver Receiver>
        requires copyable<Error, Child>
    auto connect(Receiver receiver) const& noexcept(
        nothrow_connect_with_data<child_receiver<Receiver>, const Child&, const Error&>) {
        return detail::connect_with_data<child_receiver<Receiver>>(child, error, receiver);
    }

    adaptor_attributes<Child, rule> get_env() const noexcept { return {{ex::get_env(child)}}; }
};

}  // namespace detail

/// `stopped_as_error(sender, error)` fails with `error` if the sender is cancelled.
struct stopped_as_error_t : detail::adaptor<stopped_as_error_t, why::expected_a_sender_and_then_an_error> {
    template <sender Sender, detail::storable Error>
    static constexpr detail::stopped_as_error_sender<std::decay_t<Error>, std::decay_t<Sender>> make_sender(
        Sender&& sender, Error&& error) noexcept(detail::nothrow_storable<Sender, Error>) {
        return {{}, {}, std::forward<Error>(error), std::forward<Sender>(sender)};
    }
};
inline constexpr stopped_as_error_t stopped_as_error{};

}  // namespace ex
