// rate_limiter spaces calls out in time, on the clock of their environment.
//
//     ex::rate_limiter requests{10, 1s};   // one every 100 ms
//     co_await requests.acquire();
//
// Callers line up at a mutex, and the one at the front sleeps until its time. Nothing is used up until a call
// completes, so one that is cancelled costs the others nothing.
#pragma once

#include <chrono>
#include <concepts>
#include <cstddef>
#include <exception>
#include <stdexcept>
#include <type_traits>
#include <utility>

#include <ex/detail/clock.hpp>
#include <ex/detail/exceptions.hpp>
#include <ex/kit/child_env.hpp>
#include <ex/kit/child_receiver.hpp>
#include <ex/kit/claim.hpp>
#include <ex/kit/returning_receiver.hpp>
#include <ex/kit/sender_base.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/user_code.hpp>
#include <ex/sync/mutex.hpp>
#include <ex/time/sleep.hpp>

namespace ex {
namespace detail {

struct rate_limiter_acquire_t {};

/// All but `line` is for whoever holds that.
struct rate_state {
    /// How long a call must wait, if it comes at `now`.
    [[nodiscard]] duration wait_at(time_point now) const noexcept {
        return paid_until > now && paid_until - now > credit ? paid_until - now - credit : duration::zero();
    }

    void grant_at(time_point now) noexcept {
        paid_until = detail::saturating_add(paid_until > now ? paid_until : now, spacing);
    }

    duration spacing;
    duration credit;                   // how far ahead of an even pace a burst may get
    time_point paid_until = long_ago;  // when the calls so far would have ended at an even pace
    ex::mutex line{};
};

using rate_pause_sender = sleep_sender<rate_limiter_acquire_t, schedule_after_t, duration>;

template <class... Env>
using rate_signatures_t =
    kit::merge_t<kit::child_signatures_t<rate_pause_sender, Env...>, completion_signatures<set_stopped_t()>,
                 kit::exception_unless<nothrow_connectable_in<rate_pause_sender, forwarding_env_t<Env>...>>>;

struct rate_pause {};

template <class Receiver>
class rate_operation : kit::job {
    using lock_receiver = kit::reporting_receiver<rate_operation, kit::child_env_t<Receiver>>;
    using pause_receiver = kit::reporting_receiver<rate_operation, kit::child_env_t<Receiver>, rate_pause>;
    static constexpr bool nothrow =
        !kit::has_signature<rate_signatures_t<env_of_t<Receiver>>, set_error_t(std::exception_ptr)>;

public:
    using operation_state_concept = operation_state_tag;

    rate_operation(rate_state* state, Receiver& receiver) noexcept
        : kit::job(&grant),
          state_(state),
          receiver_(std::move(receiver)),
          locking_(ex::connect(state->line.lock(), lock_receiver{this})) {}

    void start() & noexcept {
        receiver_.hold_context();
        ex::start(locking_);
    }

private:
    friend lock_receiver;
    friend pause_receiver;

    kit::child_env_t<Receiver> env_for_child(rate_pause /*kind*/ = {}) const noexcept {
        return kit::child_env(receiver_);
    }

    time_point now() const noexcept {
        const auto reading = get_time_scheduler(ex::get_env(receiver_)).now();
        return time_point(detail::saturating_ceil<duration>(reading.time_since_epoch()));
    }

    void child_completed(set_stopped_t /*channel*/) noexcept { ex::set_stopped(std::move(receiver_)); }

    void child_completed(set_value_t /*channel*/, ex::mutex::guard&& turn) noexcept {
        (void)(turn_ = std::move(turn));
        const duration wait = state_->wait_at(now());
        if (wait == duration::zero()) return grant(this);

        const auto connect = [&] { return ex::connect(rate_pause_sender{{}, wait}, pause_receiver{this}); };
        [[maybe_unused]] std::exception_ptr error =
            kit::catch_exception([&] { pause_.emplace_from(connect); });
        if constexpr (!nothrow) {
            if (error) return fail(ex::set_error, std::move(error));
        }
        ex::start(*pause_);
    }

    template <class Channel, class... Args>
    void child_completed(rate_pause /*kind*/, [[maybe_unused]] Channel channel,
                         [[maybe_unused]] Args&&... args) noexcept {
        if constexpr (!std::is_same_v<Channel, set_value_t>) {
            fail(channel, std::forward<Args>(args)...);
        } else if (receiver_.return_to_scheduler(*this)) {
            grant(this);
        }
    }

    template <class Channel, class... Args>
    void fail(Channel channel, Args&&... args) noexcept {
        turn_.unlock();
        channel(std::move(receiver_), std::forward<Args>(args)...);
    }

    static void grant(kit::job* base) noexcept {
        auto& self = *static_cast<rate_operation*>(base);
        if (!detail::claim_in(ex::get_env(self.receiver_)).take()) return self.fail(ex::set_stopped);
        self.state_->grant_at(self.now());
        self.turn_.unlock();
        ex::set_value(std::move(self.receiver_));
    }

    rate_state* state_;
    kit::returning_receiver<Receiver> receiver_;
    ex::mutex::guard turn_;
    connect_result_t<decltype(std::declval<ex::mutex&>().lock()), lock_receiver> locking_;
    kit::slot<connect_result_t<rate_pause_sender, pause_receiver>> pause_;
};

struct [[nodiscard]] rate_sender : kit::sender_base<rate_sender, completion_signatures<set_value_t()>,
                                                    rate_limiter_acquire_t, rate_state*> {
    using sender_base::connect;

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        return rate_signatures_t<Env...>{};
    }

    template <class Receiver>
    static rate_operation<Receiver> connect(const rate_sender& self, Receiver receiver) noexcept {
        return {self.data, receiver};
    }
};

}  // namespace detail

/// Lets calls through at a limited rate, in the order that they came. Any threads may call it at once. It
/// must outlive their calls, and they must all have the same clock. It does not allocate. Beyond the
/// standard.
class rate_limiter {
public:
    /// Allows `count` calls in each `period`, evenly spaced. After a lull, `burst` of them may go at once.
    /// Throws std::invalid_argument unless all three are above zero.
    template <std::integral Count, class Rep, class Period, std::integral Burst = int>
    rate_limiter(Count count, std::chrono::duration<Rep, Period> period, Burst burst = 1)
        : state_(make_state(
              detail::count_of_at_least(1, count, "ex::rate_limiter: the count must be at least 1"), period,
              detail::count_of_at_least(1, burst, "ex::rate_limiter: the burst must be at least 1"))) {}

    template <std::integral Count, std::integral Period, class Why = why::expected_a_duration_such_as_100ms>
    rate_limiter(Count, Period) = delete;

    /// A sender that completes when the caller may go. If it is stopped, it has used nothing up.
    detail::rate_sender acquire() noexcept { return {{&state_}}; }

private:
    using exact = std::chrono::duration<long double, detail::clock::period>;

    static detail::rate_state make_state(std::size_t count, exact period, std::size_t burst) {
        if (!(period.count() > 0)) {
            detail::throw_exception(std::invalid_argument("ex::rate_limiter: the period must be above zero"));
        }
        const auto spacing =
            detail::saturating_ceil<detail::duration>(period / static_cast<long double>(count));
        return {spacing, detail::saturating_ceil<detail::duration>(exact(spacing) *
                                                                   static_cast<long double>(burst - 1))};
    }

    detail::rate_state state_;
};

}  // namespace ex
