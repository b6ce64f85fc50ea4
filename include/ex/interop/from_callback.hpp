// from_callback makes a sender of a function that reports through a callback.
//
//     ex::from_callback<reply>([&](auto done) {
//         const int id = client.request(query, done);   // the API calls done(reply) some time later
//         return [&, id] { client.cancel(id); };        // optional: what to do at a stop request
//     })
//
// After a cancel the API may still be using what it was given, so the operation goes on waiting until the
// callback is called or dropped. A cancel function that returns true says that there is no need to.
#pragma once

#include <exception>
#include <memory>
#include <type_traits>
#include <utility>

#include <ex/detail/invoke.hpp>
#include <ex/interop/callback.hpp>
#include <ex/kit/cancellable_call.hpp>
#include <ex/kit/returning_receiver.hpp>
#include <ex/kit/sender_base.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/user_code.hpp>
#include <ex/stop/stop_relay.hpp>

namespace ex {
namespace why {
struct the_function_must_take_a_callback_of_these_values;
struct the_function_must_return_nothing_or_a_function_that_cancels;
struct list_the_types_of_the_values_without_const_or_references;
}  // namespace why

namespace detail {

struct from_callback_t {};

template <class Function, class Receiver, class... Values>
class from_callback_operation : callback_state<Values...> {
    using canceller = std::decay_t<invoke_result_t<Function&, callback<Values...>>>;
    static constexpr bool can_cancel = !std::is_void_v<canceller>;

public:
    using operation_state_concept = operation_state_tag;

    template <class Source>
    from_callback_operation(Source&& starter, Receiver& receiver)
        : callback_state<Values...>(&result_is_there),
          function_(std::forward<Source>(starter)),
          receiver_(std::move(receiver)) {}

    void start() & noexcept {
        if (detail::is_known_to_stop(detail::receiver_token(receiver_)))
            return ex::set_stopped(std::move(receiver_));
        receiver_.hold_context();
        if (observer* watcher = detail::observer_in(ex::get_env(receiver_))) watcher->pin();
        call_api();
        if (call_.listen(this, detail::token_to_listen_to(receiver_))) complete(this);
    }

private:
    friend kit::cancellable_call<from_callback_operation, receiver_token_t<Receiver>>;

    void call_api() noexcept {
        // A copy stays here, so that one which an exception unwinds does not count as dropped.
        const callback<Values...> kept(*this);
        thrown_ = kit::catch_exception([&] {
            const auto call = [&] { return kit::invoke(function_, callback<Values...>(kept)); };
            if constexpr (can_cancel) {
                cancel_.emplace_from(call);
            } else {
                call();
            }
        });
        if (thrown_) kept.set_stopped();
    }

    void cancel() noexcept {
        cancelled_ = true;
        bool withdrawn = false;
        if constexpr (can_cancel) {
            const auto call = [&] {
                if constexpr (std::is_same_v<invoke_result_t<canceller&>, bool>) {
                    withdrawn = kit::invoke(*cancel_);
                } else {
                    (void)kit::invoke(*cancel_);
                }
            };
            if (cancel_) thrown_ = kit::catch_exception(call);
        }
        if (withdrawn) {
            const std::lock_guard guard(*this->lock());
            withdrawn = this->detach_copies();
        }
        if (withdrawn) this->finish(ex::set_stopped);
        release();
    }

    static void result_is_there(kit::job* self) noexcept {
        static_cast<from_callback_operation*>(self)->release();
    }

    /// The way back is always through the queue. What follows must not run inside the API, which may hold a
    /// lock.
    void release() noexcept {
        if (!call_.release()) return;
        this->execute = &complete;
        receiver_.post(*this);
    }

    static void complete(kit::job* base) noexcept {
        auto& self = *static_cast<from_callback_operation*>(base);
        if (self.thrown_) {
            ex::set_error(std::move(self.receiver_), std::move(self.thrown_));
        } else if (self.cancelled_ && !self.succeeded) {
            ex::set_stopped(std::move(self.receiver_));
        } else {
            unerasing_receiver<kit::returning_receiver<Receiver>> next{std::addressof(self.receiver_)};
            self.result.send_to(next);
        }
    }

    Function function_;
    kit::returning_receiver<Receiver> receiver_;
    bool cancelled_ = false;
    std::exception_ptr thrown_;
    kit::slot<std::conditional_t<can_cancel, canceller, kit::no_data>> cancel_;
    kit::cancellable_call<from_callback_operation, receiver_token_t<Receiver>> call_;
};

template <class Function, class... Values>
struct [[nodiscard]] from_callback_sender
    : kit::sender_base<from_callback_sender<Function, Values...>, with_erased_errors<set_value_t(Values...)>,
                       from_callback_t, Function> {
    using from_callback_sender::sender_base::connect;

    static constexpr bool completes_where_started = true;

    template <class Self, class Receiver>
    static from_callback_operation<Function, Receiver, Values...> connect(
        Self&& self, Receiver receiver) noexcept(kit::nothrow_storable<kit::like_t<Self, Function>>) {
        return {kit::forward_like<Self>(self.data), receiver};
    }
};

}  // namespace detail

/// `from_callback<Values...>(f)` calls `f(callback<Values...>)` when it is started, and completes as that
/// callback says, on the start scheduler. `f` may return a function to call at a stop request; after that,
/// any outcome but a value counts as stopped. A callback that is dropped uncalled is a
/// callback_dropped_error. It does not allocate. Beyond the standard.
template <class... Values, kit::storable Function>
[[nodiscard]] auto from_callback(Function&& function) {
    using plain = std::decay_t<Function>;
    using tag = detail::from_callback_t;
    if constexpr (std::is_same_v<detail::list<Values...>, detail::list<void>>) {
        return ex::from_callback(std::forward<Function>(function));
    } else if constexpr (!(std::is_same_v<Values, std::decay_t<Values>> && ...)) {
        return mistake<tag, why::list_the_types_of_the_values_without_const_or_references,
                       Values...>::please_fix;
    } else if constexpr (!detail::invocable<plain&, callback<Values...>>) {
        return mistake<tag, why::the_function_must_take_a_callback_of_these_values, plain,
                       Values...>::please_fix;
    } else {
        using result = std::decay_t<detail::invoke_result_t<plain&, callback<Values...>>>;
        if constexpr (!std::is_void_v<result> && !detail::invocable<std::add_lvalue_reference_t<result>>) {
            return mistake<tag, why::the_function_must_return_nothing_or_a_function_that_cancels,
                           result>::please_fix;
        } else {
            return detail::from_callback_sender<plain, Values...>{{std::forward<Function>(function)}};
        }
    }
}

}  // namespace ex
