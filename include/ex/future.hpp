// as_future starts a sender now, and gives its result to code that expects a std::future.
//
//     std::future<page> result = ex::as_future(ex::starts_on(pool.get_scheduler(), fetch(url)));
//
// Nothing waits for the work but the future, so whatever it refers to must outlive it. This header is
// opt-in, because <future> is slow to parse.
#pragma once

#include <exception>
#include <future>
#include <type_traits>
#include <utility>

#include <ex/core/stopped_error.hpp>
#include <ex/execution.hpp>
#include <ex/kit/child_receiver.hpp>
#include <ex/kit/consumer.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/stored_completion.hpp>
#include <ex/kit/user_code.hpp>

namespace ex {

struct as_future_t;

namespace why {
struct expected_a_sender_and_perhaps_a_stop_token;
struct the_sender_sends_values_of_several_kinds_so_make_them_agree_or_use_into_variant;
}  // namespace why

namespace detail {

/// No thread is lent to the work, so it goes on wherever its last step ended.
template <class Token>
using promise_env =
    env<copied_prop<get_stop_token_t, Token>, copied_prop<get_start_scheduler_t, inline_scheduler>>;

template <class Sender, class Token>
using promised_signatures_t =
    kit::stored_signatures_t<as_future_t, kit::signatures_t<Sender, promise_env<Token>>>;

template <class Sender, class Token>
class promise_operation {
public:
    using child_receiver = kit::reporting_receiver<promise_operation, promise_env<Token>>;
    using value = single_value_t<promised_signatures_t<Sender, Token>>;

    promise_operation(Sender&& sender, Token token)
        : token_(std::move(token)), child_(ex::connect(std::forward<Sender>(sender), child_receiver{this})) {}

    std::future<value> get_future() { return promise_.get_future(); }
    void start() noexcept { ex::start(child_); }

private:
    friend child_receiver;

    promise_env<Token> env_for_child() const noexcept { return {{token_}, {}}; }

    // The operation is destroyed first: as soon as the future is ready, what it refers to may be gone.
    template <class Channel, class... Args>
    void child_completed(Channel /*channel*/, [[maybe_unused]] Args&&... args) noexcept {
        std::promise<value> promise = std::move(promise_);
        kit::slot<std::conditional_t<std::is_void_v<value>, kit::no_data, value>> result;
        std::exception_ptr error;
        if constexpr (std::is_same_v<Channel, set_value_t>) {
            error = kit::catch_exception([&] { result.emplace(std::forward<Args>(args)...); });
        } else if constexpr (std::is_same_v<Channel, set_error_t>) {
            error = kit::as_exception_ptr(std::forward<Args>(args)...);
        } else {
            error = kit::as_exception_ptr(stopped_error());
        }
        delete this;
        if constexpr (std::is_void_v<value>) {
            if (!error) promise.set_value();
        } else {
            if (!error) error = kit::catch_exception([&] { promise.set_value(std::move(*result)); });
        }
        if (error) promise.set_exception(std::move(error));
    }

    Token token_;
    std::promise<value> promise_;
    connect_result_t<Sender, child_receiver> child_;
};

}  // namespace detail

/// `as_future(sender)` and `as_future(sender, stop_token)` start the sender on this thread and return a
/// std::future of nothing, of its value, or of a tuple of its values. Errors are thrown as by sync_wait, and
/// a stop as stopped_error. Timers run on the process-wide pool. It allocates. Beyond the standard.
struct as_future_t {
    template <class Sender, class Token>
    using receiver_t = typename detail::promise_operation<Sender, Token>::child_receiver;

    template <sender Sender, stoppable_token Token = never_stop_token>
    [[nodiscard]] auto operator()(Sender&& sender, Token token = {}) const {
        using verdict = detail::promised_signatures_t<Sender, Token>;
        if constexpr (kit::is_mistake<verdict>) {
            return verdict::please_fix;
        } else if constexpr (kit::count_of<set_value_t, verdict> > 1) {
            return mistake<
                as_future_t,
                why::the_sender_sends_values_of_several_kinds_so_make_them_agree_or_use_into_variant,
                kit::only_t<set_value_t, verdict>>::please_fix;
        } else if constexpr (kit::is_mistake<kit::connect_verdict_t<Sender, receiver_t<Sender, Token>>>) {
            return detail::report<kit::connect_verdict_t<Sender, receiver_t<Sender, Token>>>();
        } else {
            auto state = std::make_unique<detail::promise_operation<Sender, Token>>(
                std::forward<Sender>(sender), std::move(token));
            auto future = state->get_future();
            // The caller may block on the future next, so nothing may be left waiting for the caller.
            const detail::trampoline::boundary boundary;
            state.release()->start();
            return future;
        }
    }

    template <
        class First, class... Rest,
        class Mistake = detail::refusal_t<detail::consumes<sync_wait_t, First, Rest...>, as_future_t,
                                          why::expected_a_sender_and_perhaps_a_stop_token, First, Rest...>>
    auto operator()(First&& first, Rest&&... rest) const;
};
inline constexpr as_future_t as_future{};

}  // namespace ex
