// spawn_future starts work in a scope at once, and returns a sender of its result.
//
//     auto page = ex::spawn_future(ex::starts_on(pool, fetch(url)), scope.get_token());
//     ...
//     show(co_await std::move(page));
//
// Dropping the future asks the work to stop. So does a stop request from the future's receiver, which then
// completes without waiting. The scope waits for the work in either case.
#pragma once

#include <type_traits>
#include <utility>

#include <ex/detail/sync.hpp>
#include <ex/kit/child_receiver.hpp>
#include <ex/kit/sender_base.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/stored_completion.hpp>
#include <ex/kit/user_code.hpp>
#include <ex/scopes/also_stopped_by.hpp>
#include <ex/scopes/spawning.hpp>
#include <ex/stop/either_stop_token.hpp>
#include <ex/stop/stop_relay.hpp>

namespace ex {

struct spawn_future_t;

namespace detail {

/// Where the work and the future meet. Each holds a share, and whichever is done last frees it.
template <class Signatures>
class future_state {
public:
    explicit future_state(void (*destroy)(future_state*) noexcept) noexcept : destroy_(destroy) {}

    [[nodiscard]] inplace_stop_token stop_token() const noexcept { return stop_.get_token(); }
    [[nodiscard]] inplace_stop_source& stop_source() noexcept { return stop_; }

    // Of the three events (`completed`, `waiting` and `cancelled`), the one that comes after `waiting`, or is
    // `waiting` and comes after another, wakes the consumer. Release and acquire on `events_` hand over the
    // result and the consumer.

    template <class Channel, class... Args>
    void complete(Channel channel, Args&&... args) noexcept {
        result_.store(channel, std::forward<Args>(args)...);
        if (events_.fetch_or(completed, std::memory_order_acq_rel) == waiting) trampoline::run(*consumer_);
        release();
    }

    void wait(kit::job& consumer) noexcept {
        consumer_ = &consumer;
        if (events_.fetch_or(waiting, std::memory_order_acq_rel) != 0) trampoline::run(consumer);
    }

    /// Sends the result if it is there, and otherwise stopped. Gives up the future's share.
    template <class Receiver>
    void send_to(Receiver& receiver) noexcept {
        if ((events_.load(std::memory_order_acquire) & completed) != 0) {
            result_.send_to(receiver);
        } else {
            ex::set_stopped(std::move(receiver));
        }
        release();
    }

    void release() noexcept {
        if (shares_.fetch_sub(1, std::memory_order_acq_rel) == 1) destroy_(this);
    }

private:
    static constexpr unsigned completed = 1;
    static constexpr unsigned waiting = 2;
    static constexpr unsigned cancelled = 4;

    struct cancel {
        future_state* self;
        void operator()() const noexcept {
            if (self->events_.fetch_or(cancelled, std::memory_order_acq_rel) == waiting) {
                trampoline::run(*self->consumer_);
            }
        }
    };

    void (*destroy_)(future_state*) noexcept;
    atomic<unsigned> events_{0};
    atomic<unsigned> shares_{2};
    kit::job* consumer_ = nullptr;
    inplace_stop_source stop_;
    // The first callback to be added is the last to run, so the work has heard before the consumer leaves.
    inplace_stop_callback<cancel> on_stop_{stop_.get_token(), cancel{this}};
    kit::stored_completion<Signatures> result_;
};

/// The future's share of the state. Dropped unused, it asks the work to stop.
template <class Signatures>
class future_handle {
public:
    explicit future_handle(future_state<Signatures>* state) noexcept : state_(state) {}
    future_handle(future_handle&& other) noexcept : state_(other.release()) {}
    future_handle& operator=(future_handle other) noexcept {
        state_ = std::exchange(other.state_, state_);
        return *this;
    }
    ~future_handle() {
        if (state_ == nullptr) return;
        state_->stop_source().request_stop();
        state_->release();
    }

    future_state<Signatures>* get() const noexcept { return state_; }
    future_state<Signatures>* release() noexcept { return std::exchange(state_, nullptr); }

private:
    future_state<Signatures>* state_;
};

template <class Env, class Token = stop_token_of_t<Env>>
concept listens_without_throwing =
    std::is_nothrow_constructible_v<stop_callback_for_t<Token, forward_request>, Token, forward_request>;

template <class Signatures, class Receiver>
class future_operation : kit::job {
public:
    using operation_state_concept = operation_state_tag;

    future_operation(future_handle<Signatures>& handle, Receiver& receiver) noexcept
        : kit::job(&deliver), handle_(std::move(handle)), receiver_(std::move(receiver)) {}

    void start() & noexcept {
        const auto listen = [this] {
            listener_.emplace(detail::receiver_token(receiver_),
                              forward_request{&handle_.get()->stop_source()});
        };
        if (kit::try_or_set_error<listens_without_throwing<env_of_t<Receiver>>>(receiver_, listen))
            handle_.get()->wait(*this);
    }

private:
    static void deliver(kit::job* woken) noexcept {
        auto& self = *static_cast<future_operation*>(woken);
        self.listener_.reset();
        self.handle_.release()->send_to(self.receiver_);
    }

    future_handle<Signatures> handle_;
    Receiver receiver_;
    stop_listener<receiver_token_t<Receiver>, forward_request> listener_;
};

template <class Signatures>
struct [[nodiscard]] future_sender
    : kit::sender_base<future_sender<Signatures>, Signatures, spawn_future_t, future_handle<Signatures>> {
    using future_sender::sender_base::connect;

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        return kit::merge_t<Signatures, kit::exception_unless<(listens_without_throwing<Env> && ...)>>{};
    }

    template <class Receiver>
    static future_operation<Signatures, Receiver> connect(future_sender&& self, Receiver receiver) noexcept {
        if (self.data.get() == nullptr)
            kit::terminate_because("a future was connected after it had been moved from");
        return {self.data, receiver};
    }
};

/// The work hears the future's stop requests, besides any from the environment that it was given.
template <class Env>
using future_env_t = env<copied_prop<get_stop_token_t, either_token_t<Env>>, forwarding_env<const Env&>>;

template <class Sender, class Env>
using future_signatures_t =
    kit::merge_t<kit::stored_signatures_t<spawn_future_t, kit::signatures_t<Sender, future_env_t<Env>>>,
                 completion_signatures<set_stopped_t()>>;

template <class Sender, class Association, class Env,
          class Shared = future_state<future_signatures_t<Sender, Env>>>
struct future_work : Shared {
    using child_receiver = kit::reporting_receiver<future_work, future_env_t<Env>>;

    future_work(Sender&& sender, Env& given)
        : Shared([](Shared* self) noexcept { detail::destroy_spawned(static_cast<future_work*>(self)); }),
          environment(std::move(given)),
          child(ex::connect(std::forward<Sender>(sender), child_receiver{this})) {}

    future_env_t<Env> env_for_child() const noexcept {
        return {{detail::either_token(this->stop_token(), get_stop_token(environment))}, {environment}};
    }

    template <class Channel, class... Args>
    void child_completed(Channel channel, Args&&... args) noexcept {
        this->complete(channel, std::forward<Args>(args)...);
    }

    Env environment;
    Association association;
    connect_result_t<Sender, child_receiver> child;
};

}  // namespace detail

/// `spawn_future(sender, token)` and `spawn_future(sender, token, env)` start the sender as work of the
/// token's scope, and return a sender of its result. That is stopped if the scope refused.
struct spawn_future_t : detail::spawning_algorithm<spawn_future_t> {
    template <class Sender, class Env>
    using verdict_t = detail::future_signatures_t<Sender, Env>;

    template <class Sender, class Token, class Env>
    using state_t = detail::future_work<Sender, detail::association_t<Token>, Env>;

    template <class Sender, class Token, class Env>
    static detail::future_sender<verdict_t<Sender, Env>> launch(Sender&& sender, Token& token,
                                                                Env& environment) {
        using state = state_t<Sender, Token, Env>;
        auto* work = detail::new_with<state>(detail::spawn_allocator(environment),
                                             std::forward<Sender>(sender), environment);
        detail::rollback on_failure([work] { detail::destroy_spawned(work); });
        work->association = token.try_associate();
        on_failure.dismiss();
        if (work->association) {
            detail::start_spawned(work->child);
        } else {
            work->complete(set_stopped);
        }
        return {{detail::future_handle<verdict_t<Sender, Env>>(work)}};
    }
};
inline constexpr spawn_future_t spawn_future{};

}  // namespace ex
