// asio_scheduler runs work and timers on an Asio executor.
//
//     ex::asio_scheduler io{context.get_executor()};   // or a strand, or the context itself
//
// A task that runs on it counts as the context's work, so run() does not return while the task is away.
#pragma once

#include <chrono>
#include <concepts>
#include <tuple>
#include <utility>

#include <ex/contexts/pool_access.hpp>
#include <ex/core/connect.hpp>
#include <ex/interop/asio/asio_context.hpp>
#include <ex/interop/asio/flavour.hpp>
#include <ex/interop/asio/use_sender.hpp>
#include <ex/kit/claimant.hpp>
#include <ex/kit/intercepting_operation.hpp>
#include <ex/kit/queue_scheduler.hpp>

namespace ex {

inline namespace EX_ASIO_FLAVOUR {
template <class Executor>
class asio_scheduler;
}  // namespace EX_ASIO_FLAVOUR

namespace detail::inline EX_ASIO_FLAVOUR {

template <class Executor, class Receiver>
class asio_schedule_operation : immovable {
public:
    using operation_state_concept = operation_state_tag;

    asio_schedule_operation(const Executor& executor, Receiver& receiver) noexcept
        : executor_(executor), receiver_(std::move(receiver)) {}

    void start() & noexcept {
        detail::asio_post(std::move(executor_),
                          asio_job<asio_schedule_operation, &asio_schedule_operation::arrive>(this));
    }

private:
    /// If the context is being destroyed, work that cannot be stopped goes on in the destructor.
    void arrive([[maybe_unused]] bool on_executor) noexcept {
        if constexpr (!unstoppable_token<receiver_token_t<Receiver>>) {
            const auto token = detail::receiver_token(receiver_);
            if (on_executor ? token.stop_requested() : token.stop_possible()) {
                return ex::set_stopped(std::move(receiver_));
            }
        }
        ex::set_value(std::move(receiver_));
    }

    Executor executor_;
    Receiver receiver_;
};

template <class Executor>
struct [[nodiscard]] asio_schedule_sender {
    using sender_concept = sender_tag;
    using value_tuple = std::tuple<>;
    Executor executor;

    template <class Self, class... Env>
    static consteval infallible_signatures_t<Env...> get_completion_signatures() {
        return {};
    }

    template <receiver Receiver>
    asio_schedule_operation<Executor, Receiver> connect(Receiver receiver) const noexcept {
        return {executor, receiver};
    }

    scheduler_attributes<asio_scheduler<Executor>, set_value_t> get_env() const noexcept {
        return {asio_scheduler<Executor>(executor)};
    }
};

template <class Executor, class Receiver>
class asio_timer_operation
    : public kit::intercepting_operation<asio_timer_operation<Executor, Receiver>, Receiver, timer_setting,
                                         set_value_t, /*GoesOn=*/true> {
    using timer_type = asio::basic_waitable_timer<clock, asio::wait_traits<clock>, Executor>;
    using wait_sender = decltype(std::declval<timer_type&>().async_wait(use_sender));
    using wait_receiver = typename asio_timer_operation::intercepting_operation::child_receiver;

public:
    asio_timer_operation(const Executor& executor, timer_setting setting, Receiver& next)
        : asio_timer_operation::intercepting_operation(std::move(next), setting),
          timer_(executor),
          wait_(timer_.async_wait(use_sender).connect(wait_receiver{this})) {}

    void start() & noexcept {
        kit::give_back_claim(this->receiver);
        timer_.expires_at(this->data.deadline(clock()));
        ex::start(wait_);
    }

    void intercept() noexcept {
        const auto place = [this] { return asio_scheduler<Executor>(timer_.get_executor()); };
        claimant_.take(this->receiver, place, {std::addressof(this->receiver)});
    }

private:
    timer_type timer_;
    EX_NO_UNIQUE_ADDRESS plain_claimant<Receiver, asio_scheduler<Executor>> claimant_;
    member_connect_t<wait_sender, wait_receiver> wait_;
};

template <class Executor>
struct [[nodiscard]] asio_timer_sender {
    using sender_concept = sender_tag;
    using value_tuple = std::tuple<>;
    using completion_signatures = asio_signatures_t<void(std::error_code)>;
    Executor executor;
    timer_setting setting;

    template <receiver Receiver>
    asio_timer_operation<Executor, Receiver> connect(Receiver receiver) const {
        return {executor, setting, receiver};
    }

    scheduler_attributes<asio_scheduler<Executor>, set_value_t> get_env() const noexcept {
        return {asio_scheduler<Executor>(executor)};
    }
};

template <class Executor>
bool asio_runs_this_thread(const Executor& executor, if_unknown guess) noexcept {
    return detail::runs_this_thread(executor, guess);
}

#if !defined(ASIO_NO_TYPEID) && !defined(BOOST_ASIO_NO_TYPEID)
/// An any_io_executor cannot tell, but the usual things inside one can.
inline bool asio_runs_this_thread(const asio::any_io_executor& executor, if_unknown guess) noexcept {
    const auto ask = [&]<class... Known>(list<Known...> /*types*/) {
        ((guess.answer = executor.target_type() == typeid(Known)
                             ? executor.target<Known>()->running_in_this_thread()
                             : guess.answer),
         ...);
    };
    using plain = asio::io_context::executor_type;
    ask(list<plain, asio::strand<plain>, asio::strand<asio::any_io_executor>>{});
    return guess.answer;
}
#endif

}  // namespace detail::inline EX_ASIO_FLAVOUR

inline namespace EX_ASIO_FLAVOUR {

/// A time_scheduler over an Asio executor. Its schedule cannot fail, so tasks can run on it. If the context
/// is destroyed first, timers and work that can be stopped complete as stopped.
template <class Executor = detail::asio::any_io_executor>
class asio_scheduler {
public:
    using scheduler_concept = scheduler_tag;

    explicit asio_scheduler(Executor executor) noexcept : executor_(std::move(executor)) {}

    template <std::derived_from<detail::asio::execution_context> Context>
    explicit asio_scheduler(Context& context) noexcept : executor_(context.get_executor()) {}

    [[nodiscard]] Executor get_executor() const noexcept { return executor_; }

    detail::asio_schedule_sender<Executor> schedule() const noexcept { return {executor_}; }

    [[nodiscard]] static std::chrono::steady_clock::time_point now() noexcept { return detail::clock::now(); }
    detail::asio_timer_sender<Executor> schedule_at(
        std::chrono::steady_clock::time_point time) const noexcept {
        return {executor_, detail::timer_setting::at(time)};
    }
    detail::asio_timer_sender<Executor> schedule_after(
        std::chrono::steady_clock::duration delay) const noexcept {
        return {executor_, detail::timer_setting::after(delay)};
    }

    /// False also if the executor cannot tell, and inside a sync_wait, which must not run the context's work.
    [[nodiscard]] bool running_in_this_thread(detail::if_unknown guess = {}) const noexcept {
        const bool is_plain_job = detail::is_on_pool() && detail::this_pool().running_in_this_thread();
        const bool is_in_loop = detail::per_thread.context != nullptr && !is_plain_job;
        return !is_in_loop && detail::asio_runs_this_thread(executor_, guess);
    }

    detail::context_hold hold() const noexcept { return detail::asio_hold<Executor>::on(executor_); }

    static constexpr forward_progress_guarantee query(get_forward_progress_guarantee_t /*ask*/) noexcept {
        return forward_progress_guarantee::parallel;
    }

    bool operator==(const asio_scheduler& other) const noexcept { return executor_ == other.executor_; }

private:
    Executor executor_;
};

template <std::derived_from<detail::asio::execution_context> Context>
asio_scheduler(Context&) -> asio_scheduler<typename Context::executor_type>;

}  // namespace EX_ASIO_FLAVOUR
}  // namespace ex
