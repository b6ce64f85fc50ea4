// blocking calls a function that blocks, on a thread that is there for such calls.
//
//     std::string text = co_await ex::blocking([&] { return read_file(path); });
//
// The caller's own thread is free meanwhile, and the result comes back to the start scheduler. A stop request
// cancels a call that has not begun. One that has begun runs to its end, and its result is delivered. To
// end early, the function takes a std::stop_token.
#pragma once

#include <cstddef>
#include <exception>
#include <type_traits>
#include <utility>

#include <ex/contexts/threads/process_wide.hpp>
#include <ex/core/forms/simple_bridge.hpp>
#include <ex/core/observer.hpp>
#include <ex/detail/simulated_threads.hpp>
#include <ex/interop/blocking_threads.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/child_receiver.hpp>
#include <ex/kit/returning_receiver.hpp>
#include <ex/kit/sender_base.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/stored_completion.hpp>
#include <ex/kit/user_code.hpp>
#include <ex/stop/stop_relay.hpp>

namespace ex {

struct blocking_t;

namespace why {
struct expected_a_function_that_takes_nothing_or_a_std_stop_token;
struct the_function_returns_a_sender_which_does_not_block_so_use_it_directly;
}  // namespace why

namespace detail {

/// Enough for the files and connections that a process commonly has open, and far below its limit on threads.
inline constexpr std::size_t max_blocking_threads = 512;

template <class Function>
concept blocking_function = invocable<Function> || invocable<Function, simple_stop_token>;

/// Calls the function, with a std::stop_token that follows `token` if it needs one.
template <class Function, class Token>
decltype(auto) call_blocking(Function&& function, [[maybe_unused]] const Token& token) {
    if constexpr (invocable<Function>) {
        return kit::invoke(std::forward<Function>(function));
    } else {
        simple_token_for<Token> stop;
        stop.attach(token);
        const rollback at_the_end([&] { stop.detach(); });
        return kit::invoke(std::forward<Function>(function), stop.token(token));
    }
}

template <class Function,
          class Result = decltype(detail::call_blocking(std::declval<Function>(), never_stop_token()))>
using blocking_signatures_t = std::conditional_t<
    sender<Result>,
    mistake<blocking_t, why::the_function_returns_a_sender_which_does_not_block_so_use_it_directly, Result>,
    kit::stored_signatures_t<blocking_t, all_channels<value_signature_t<Result>>>>;

template <class Function, class Receiver>
class blocking_operation : kit::job {
    using result_receiver = kit::reporting_receiver<blocking_operation, env<>>;

public:
    using operation_state_concept = operation_state_tag;

    template <class Source>
    blocking_operation(Source&& source, Receiver& receiver)
        : kit::job(&call), function_(std::forward<Source>(source)), receiver_(std::move(receiver)) {}

    void start() & noexcept {
        receiver_.hold_context();
        if (simulated_threads* simulated = simulated_threads::here()) return simulated->calls.push_back(this);

        bool is_queued = false;
        std::exception_ptr error = kit::catch_exception([&] {
            threads_ = &process_wide<blocking_threads, max_blocking_threads>::get();
            listener_.emplace(detail::token_to_listen_to(receiver_), cancel{this});
            is_queued = threads_->submit(*this, [this] { return is_unwanted(); });
        });
        if (is_queued) return;
        listener_.reset();
        error ? ex::set_error(std::move(receiver_), std::move(error)) : ex::set_stopped(std::move(receiver_));
    }

private:
    friend result_receiver;

    struct cancel {
        blocking_operation* self;

        void operator()() const noexcept {
            if (self->threads_->withdraw(*self)) self->child_completed(ex::set_stopped);
        }
    };

    bool is_unwanted() const noexcept { return detail::is_known_to_stop(detail::receiver_token(receiver_)); }

    static void call(kit::job* base) noexcept {
        auto& self = *static_cast<blocking_operation*>(base);
        if (self.is_unwanted()) return self.child_completed(ex::set_stopped);
        const watched_run run(detail::observer_of(self.receiver_), "blocking");
        result_receiver keep{&self};
        kit::send_result_of(keep, [&self]() -> decltype(auto) {
            return detail::call_blocking(std::move(self.function_), detail::receiver_token(self.receiver_));
        });
    }

    static env<> env_for_child() noexcept { return {}; }

    template <class Channel, class... Args>
    void child_completed(Channel channel, Args&&... args) noexcept {
        listener_.reset();
        result_.store(channel, std::forward<Args>(args)...);
        execute = [](kit::job* base) noexcept {
            auto& self = *static_cast<blocking_operation*>(base);
            self.result_.send_to(self.receiver_);
        };
        receiver_.post(*this);
    }

    Function function_;
    kit::returning_receiver<Receiver> receiver_;
    blocking_threads* threads_ = nullptr;
    stop_listener<receiver_token_t<Receiver>, cancel> listener_;
    kit::stored_completion<blocking_signatures_t<Function>> result_;
};

template <class Function, class Tag = blocking_t>
struct [[nodiscard]] blocking_sender
    : kit::sender_base<blocking_sender<Function, Tag>, blocking_signatures_t<Function>, Tag, Function> {
    using blocking_sender::sender_base::connect;
    static constexpr bool completes_where_started = true;

    template <class Self, class Receiver>
    static blocking_operation<Function, Receiver> connect(Self&& self, Receiver receiver) noexcept(
        kit::nothrow_storable<kit::like_t<Self, Function>>) {
        return {kit::forward_like<Self>(self.data), receiver};
    }
};

}  // namespace detail

/// `blocking(f)` calls `f()` or `f(std::stop_token)` on a thread of its own, and sends a copy of the result
/// on the start scheduler. It allocates only to make a thread or that token. Beyond the standard.
struct blocking_t
    : kit::algorithm<blocking_t, why::expected_a_function_that_takes_nothing_or_a_std_stop_token> {
    /// How many calls the whole process runs at once. Further ones wait their turn, unless all of those are
    /// waiting in sync_wait or for a further call.
    static constexpr std::size_t max_threads = detail::max_blocking_threads;

    template <kit::storable Function>
        requires detail::blocking_function<std::decay_t<Function>>
    static constexpr detail::blocking_sender<std::decay_t<Function>> make_sender(
        Function&& function) noexcept(kit::nothrow_storable<Function>) {
        return {{std::forward<Function>(function)}};
    }
};
inline constexpr blocking_t blocking{};

}  // namespace ex
