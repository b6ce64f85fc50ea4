// retry runs a sender again when it fails, after a pause that grows.
//
//     fetch(url) | ex::retry({.attempts = 4, .delay = 1s, .factor = 2})   // pauses for 1, 2 and 4 seconds
//     fetch(url) | ex::retry({.attempts = 4}, [](const auto& error) { return is_transient(error); })
//     ex::retry([&] { return fetch_task(url); }, {.delay = 1s, .jitter = 0.5})   // a new task each time
//
// The last error is the one reported. Stopped is never retried, and a stop request ends a pause.
#pragma once

#include <exception>
#include <type_traits>
#include <utility>

#include <ex/algorithms/call_sender.hpp>
#include <ex/flow/repeat.hpp>
#include <ex/flow/retry_policy.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/attributes.hpp>
#include <ex/kit/child_env.hpp>
#include <ex/kit/child_receiver.hpp>
#include <ex/kit/consumer.hpp>
#include <ex/kit/returning_receiver.hpp>
#include <ex/kit/sender_base.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/user_code.hpp>
#include <ex/time/sleep.hpp>

namespace ex {

struct retry_t;

namespace why {
struct expected_a_sender_or_a_function_of_no_parameters_that_makes_one_then_a_policy_in_braces;
struct the_sender_cannot_be_copied_so_give_retry_the_function_that_makes_it;
struct the_predicate_must_take_this_error_or_an_exception_ptr_and_return_bool;
}  // namespace why

namespace detail {

struct any_error {
    template <class Error>
    constexpr bool operator()(const Error& /*error*/) const noexcept {
        return true;
    }
};

template <class Predicate, class Error>
concept judges = std::is_invocable_r_v<bool, Predicate&, const std::remove_cvref_t<Error>&>;

template <class Predicate>
struct retry_rule {
    template <class Error>
    static auto rewrite(set_error_t (*)(Error)) {
        using kept = completion_signatures<set_error_t(Error)>;
        if constexpr (judges<Predicate, Error>) {
            return kit::merge_t<
                kept, kit::exception_unless<nothrow_invocable<Predicate&, const std::decay_t<Error>&>>>{};
        } else if constexpr (judges<Predicate, std::exception_ptr>) {
            return kit::merge_t<kept, kit::exception_unless<false>>{};
        } else {
            return mistake<retry_t,
                           why::the_predicate_must_take_this_error_or_an_exception_ptr_and_return_bool,
                           Predicate, Error>{};
        }
    }
};

template <class Tag>
using pause_sender_t = sleep_sender<Tag, schedule_after_t, clock::duration>;

template <class Tag, class Predicate, class Child, class... Env>
using retry_signatures_t = kit::merge_t<
    kit::rewrite_t<kit::child_signatures_t<Child, Env...>, retry_rule<Predicate>>,
    kit::without_t<set_value_t, kit::child_signatures_t<pause_sender_t<Tag>, Env...>>,
    completion_signatures<set_stopped_t()>,
    kit::exception_unless<nothrow_rerun<Child, Env...> &&
                          nothrow_connectable_in<pause_sender_t<Tag>, forwarding_env_t<Env>...>>>;

template <class Predicate>
struct retry_data {
    retry_policy policy;
    Predicate predicate;
};

struct retry_pause {};

template <class Tag, class Predicate, class Child, class Receiver>
class retry_operation : kit::job {
    using pause_sender = pause_sender_t<Tag>;
    using attempt_receiver = kit::reporting_receiver<retry_operation, kit::last_child_env_t<Receiver>>;
    using pause_receiver = kit::reporting_receiver<retry_operation, kit::child_env_t<Receiver>, retry_pause>;
    static constexpr bool nothrow =
        !kit::has_signature<retry_signatures_t<Tag, Predicate, Child, env_of_t<Receiver>>,
                            set_error_t(std::exception_ptr)>;

public:
    using operation_state_concept = operation_state_tag;

    retry_operation(retry_data<Predicate> data, Child child, Receiver& receiver)
        : kit::job(&run_attempts),
          policy_(data.policy),
          predicate_(std::move(data.predicate)),
          child_(std::move(child)),
          receiver_(std::move(receiver)) {}

    void start() & noexcept {
        if (receiver_.begin_on_scheduler(*this)) run_attempts(this);
    }

private:
    friend attempt_receiver;
    friend pause_receiver;

    kit::last_child_env_t<Receiver> env_for_child() const noexcept { return kit::last_child_env(receiver_); }
    kit::child_env_t<Receiver> env_for_child(retry_pause /*kind*/) const noexcept {
        return kit::child_env(receiver_);
    }

    /// Starts a copy of `sender` in the place of whatever ran before. True if the caller is to try again.
    template <class Sender, class Inner>
    bool launch(const Sender& sender, Inner inner) noexcept {
        const auto connect_copy = [&] { return ex::connect(Sender(sender), std::move(inner)); };
        return kit::try_or_set_error<nothrow>(receiver_, [&] { running_.emplace_from(connect_copy); }) &&
               inline_.start(running_.template get<connect_result_t<Sender, Inner>>());
    }

    /// Goes round for as long as attempts fail inside their start, and there is no pause.
    static void run_attempts(kit::job* base) noexcept {
        auto& self = *static_cast<retry_operation*>(base);
        do {
            if (std::exchange(self.has_tried_, true) &&
                detail::receiver_token(self.receiver_).stop_requested()) {
                return ex::set_stopped(std::move(self.receiver_));
            }
        } while (self.launch(self.child_, attempt_receiver{&self}) && self.receiver_.end_step(self, true));
    }

    template <class Channel, class... Args>
    void child_completed(Channel pass_on, Args&&... args) noexcept {
        [[maybe_unused]] inline_marker* marker = inline_.take_marker();
        if constexpr (std::is_same_v<Channel, set_error_t>) {
            bool again = policy_.attempts > 1;
            const auto ask = [&] { again = again && is_worth_retrying(std::as_const(args)...); };
            if (!kit::try_or_set_error<nothrow>(receiver_, ask)) return;
            if (again) return pause(marker);
        }
        pass_on(std::move(receiver_), std::forward<Args>(args)...);
    }

    template <class Error>
    bool is_worth_retrying(const Error& error) {
        if constexpr (judges<Predicate, Error>) {
            return kit::invoke(predicate_, error);
        } else {
            return kit::invoke(predicate_, kit::as_exception_ptr(error));
        }
    }

    void pause(inline_marker* marker) noexcept {
        kit::give_back_claim(receiver_);
        --policy_.attempts;
        const duration length = detail::take_pause(policy_);
        if (length.count() > 0) {
            if (launch(pause_sender{{}, length}, pause_receiver{this})) try_again(marker, false);
        } else {
            running_.reset();
            try_again(marker, kit::completes_where_started<Child>);
        }
    }

    void try_again(inline_marker* marker, bool is_on_scheduler) noexcept {
        if (marker != nullptr) {
            marker->caller_goes_on = true;
        } else if (receiver_.end_step(*this, is_on_scheduler)) {
            trampoline::run(*this);
        }
    }

    template <class Channel, class... Args>
    void child_completed(retry_pause /*kind*/, [[maybe_unused]] Channel pass_on, Args&&... args) noexcept {
        [[maybe_unused]] inline_marker* marker = inline_.take_marker();
        if constexpr (std::is_same_v<Channel, set_value_t>) {
            try_again(marker, false);
        } else {
            pass_on(std::move(receiver_), std::forward<Args>(args)...);
        }
    }

    retry_policy policy_;  // with the attempts that are left, and the next delay
    Predicate predicate_;
    Child child_;
    kit::returning_receiver<Receiver> receiver_;
    inline_completion inline_;
    bool has_tried_ = false;
    kit::one_of<connect_result_t<Child, attempt_receiver>, connect_result_t<pause_sender, pause_receiver>>
        running_;
};

template <class Predicate, class Child, class Tag = retry_t>
struct [[nodiscard]] retry_sender
    : kit::sender_base<retry_sender<Predicate, Child, Tag>, kit::signatures_t<Child>, Tag,
                       retry_data<Predicate>, Child> {
    using retry_sender::sender_base::connect;

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        if constexpr (copyable<Child>) {
            return retry_signatures_t<Tag, Predicate, Child, Env...>{};
        } else {
            return mistake<Tag, why::the_sender_cannot_be_copied_so_give_retry_the_function_that_makes_it,
                           Child>{};
        }
    }

    template <class Self, class Receiver>
    static retry_operation<Tag, Predicate, Child, Receiver> connect(Self&& self, Receiver receiver) noexcept(
        kit::nothrow_storable<Predicate, Child, kit::like_t<Self, Predicate>, kit::like_t<Self, Child>>) {
        return {kit::forward_like<Self>(self.data), kit::forward_like<Self>(self.child), receiver};
    }

    kit::forwarded_attributes<Child> get_env() const noexcept { return {ex::get_env(this->child)}; }
};

template <class Function>
concept makes_sender =
    !sender<Function> && kit::storable<Function> && sender<invoke_result_t<std::decay_t<Function>&>>;

/// A let_value keeps this, so the function outlives all its attempts, as a coroutine lambda must.
template <class Function, class Predicate>
struct retry_of_call {
    struct call {
        Function* function;
        invoke_result_t<Function&> operator()() const noexcept(nothrow_invocable<Function&>) {
            return kit::invoke(*function);
        }
    };
    using attempt = call_sender_t<retry_t, call>;

    Function function;
    retry_data<Predicate> data;

    retry_sender<Predicate, attempt> operator()() noexcept(kit::nothrow_storable<Predicate>) {
        return {{std::move(data), attempt{{call{std::addressof(function)}, ex::just()}}}};
    }
};

}  // namespace detail

/// `retry(sender, policy)` runs a copy of the sender until one does not fail, and `retry(f, policy)` runs the
/// sender `f()` in the same way. With a predicate as a third
/// argument, only errors for which the predicate is true are retried; an error that it cannot take is offered
/// as a std::exception_ptr. It needs a clock, and does not allocate. Beyond the standard.
struct retry_t
    : kit::adaptor<
          retry_t,
          why::expected_a_sender_or_a_function_of_no_parameters_that_makes_one_then_a_policy_in_braces> {
    template <sender Sender, kit::storable Predicate = detail::any_error>
    static constexpr detail::retry_sender<std::decay_t<Predicate>, std::decay_t<Sender>>
    make_sender(Sender&& sender, retry_policy policy = {}, Predicate&& predicate = {}) noexcept(
        kit::nothrow_storable<Sender, Predicate, std::decay_t<Predicate>>) {
        return {{{policy, std::forward<Predicate>(predicate)}, std::forward<Sender>(sender)}};
    }

    // Not a constraint: clang 16 would work out the return type first, and fail there.
    template <class Function, kit::storable Predicate = detail::any_error,
              class Start =
                  std::enable_if_t<detail::makes_sender<Function>,  // NOLINT(modernize-use-constraints)
                                   detail::retry_of_call<std::decay_t<Function>, std::decay_t<Predicate>>>>
    static constexpr detail::call_sender_t<retry_t, Start> make_sender(Function&& function,
                                                                       retry_policy policy = {},
                                                                       Predicate&& predicate = {}) {
        return {{Start{std::forward<Function>(function), {policy, std::forward<Predicate>(predicate)}},
                 ex::just()}};
    }

    using retry_t::algorithm::operator();

    // A list in braces has no type to deduce, so it takes these.
    template <kit::storable... Predicate>
    constexpr auto operator()(const retry_policy& policy, Predicate&&... predicate) const {
        return retry_t::algorithm::operator()(retry_policy(policy), std::forward<Predicate>(predicate)...);
    }

    template <class Sender, kit::storable... Predicate>
        requires sender<Sender> || detail::makes_sender<Sender>
    [[nodiscard]] constexpr auto operator()(Sender&& sender, const retry_policy& policy,
                                            Predicate&&... predicate) const {
        using verdict = kit::signatures_t<detail::made_t<retry_t, Sender, retry_policy, Predicate...>>;
        if constexpr (kit::is_mistake<verdict>) {
            return verdict::please_fix;
        } else {
            return make_sender(std::forward<Sender>(sender), policy, std::forward<Predicate>(predicate)...);
        }
    }

    template <
        class Other, class... Predicate,
        class Mistake = detail::refusal_t<
            sender<Other> || detail::makes_sender<Other>, retry_t,
            why::expected_a_sender_or_a_function_of_no_parameters_that_makes_one_then_a_policy_in_braces,
            Other>>
    auto operator()(Other&& other, const retry_policy& policy, Predicate&&... predicate) const;
};
inline constexpr retry_t retry{};

}  // namespace ex
