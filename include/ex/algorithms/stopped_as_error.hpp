// stopped_as_error turns cancellation into an error of your choice.
//
//     download(url) | ex::stopped_as_error(std::make_error_code(std::errc::operation_canceled))
#pragma once

#include <type_traits>
#include <utility>

#include <ex/algorithms/call_sender.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/child_env.hpp>
#include <ex/kit/child_receiver.hpp>
#include <ex/kit/operation_base.hpp>
#include <ex/kit/sender_base.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>

namespace ex {

struct stopped_as_error_t;

namespace why {
struct expected_a_sender_and_then_an_error;
}  // namespace why

namespace detail {

template <class Error, class Child, class Receiver>
class stopped_as_error_operation : public kit::operation_base<Receiver, Error> {
public:
    using child_receiver =
        kit::reporting_receiver<stopped_as_error_operation, kit::last_child_env_t<Receiver>>;

    stopped_as_error_operation(Error&& error, Child&& child, Receiver&& next)
        : stopped_as_error_operation::operation_base(std::move(next), std::move(error)),
          child_(ex::connect(std::move(child), child_receiver{this})) {}

    void start() & noexcept { ex::start(child_); }

private:
    friend child_receiver;

    kit::last_child_env_t<Receiver> env_for_child() const noexcept {
        return kit::last_child_env(this->receiver);
    }

    void child_completed(set_stopped_t /*channel*/) noexcept {
        ex::set_error(std::move(this->receiver), std::move(this->data));
    }

    template <class Channel, class... Args>
    void child_completed(Channel pass_on, Args&&... args) noexcept {
        pass_on(std::move(this->receiver), std::forward<Args>(args)...);
    }

    connect_result_t<Child, child_receiver> child_;
};

template <class Error>
struct stopped_as_error_rule {
    using channel = set_stopped_t;
    static completion_signatures<set_error_t(Error)> rewrite(set_stopped_t (*)());
};

template <class Error, class Child>
struct [[nodiscard]] stopped_as_error_sender
    : kit::adaptor_sender<stopped_as_error_sender<Error, Child>, stopped_as_error_t, Error, Child,
                          stopped_as_error_rule<Error>> {
    using stopped_as_error_sender::adaptor_sender::connect;

    template <class Env>
    static constexpr bool has_library_domains =
        library_domains<found_domain_t<set_value_t, env_of_t<const Child&>, forwarding_env_t<Env>>,
                        found_domain_t<set_stopped_t, env_of_t<const Child&>, forwarding_env_t<Env>>>;

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        return kit::rewrite_t<kit::child_signatures_t<Child, Env...>, stopped_as_error_rule<Error>>{};
    }

    template <class Receiver, class Operation = stopped_as_error_operation<Error, Child, Receiver>>
    static Operation connect(stopped_as_error_sender&& self, Receiver receiver) noexcept(
        kit::nothrow_connect<stopped_as_error_sender, Receiver, typename Operation::child_receiver>) {
        return {std::move(self.data), std::move(self.child), std::move(receiver)};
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

    /// What it stands for, for a domain that replaces let_stopped.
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
