// interval is a stream of ticks on the clock of its environment. It never ends.
//
//     ex::for_each(ex::interval(1s), 1, [](std::size_t tick) { return report(tick); })
//
// Ticks keep to a fixed grid, which begins at the first next(), so they do not drift. A reader that falls
// behind gets one tick at once, and not a burst of those it missed.
#pragma once

#include <cstddef>
#include <optional>
#include <utility>

#include <ex/algorithms/claiming.hpp>
#include <ex/algorithms/then.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/time/sleep.hpp>

namespace ex {

struct interval_t;

namespace detail {

/// `Tag` is interval_t, which is not yet a complete type here.
template <class Tag>
class interval_stream {
    /// Only a tick that is delivered moves the stream on, so a cancelled next() loses none.
    struct tick {
        interval_stream* stream;

        std::optional<std::size_t> operator()() const noexcept {
            stream->due_ = detail::saturating_add(*stream->due_, stream->period_);
            return stream->count_++;
        }
    };

    using timer = sleep_sender<Tag, schedule_at_t, clock::time_point>;
    using timed_tick = then_sender<tick, claiming_sender<timer>, Tag>;

    struct [[nodiscard]] next_sender {
        using sender_concept = sender_tag;
        using value_tuple = std::tuple<std::optional<std::size_t>>;

        EX_NO_UNIQUE_ADDRESS Tag tag;
        interval_stream* stream;

        template <class Self, class... Env>
        static consteval auto get_completion_signatures() {
            return kit::signatures_t<timed_tick, Env...>{};
        }

        template <receiver Receiver>
        auto connect(Receiver receiver) const {
            const clock::time_point now = get_time_scheduler(ex::get_env(receiver)).now();
            const time_point due = stream->next_due(now);
            return ex::connect(
                timed_tick{{tick{stream}, claiming_sender<timer>{{kit::no_data{}, timer{{}, due}}}}},
                std::move(receiver));
        }
    };

public:
    explicit interval_stream(clock::duration period) noexcept : period_(period) {}

    next_sender next() noexcept { return {{}, this}; }

private:
    time_point next_due(time_point now) noexcept {
        if (!due_) due_ = detail::saturating_add(now, period_);
        if (period_ > duration::zero() && now > *due_) *due_ += (now - *due_) / period_ * period_;
        return *due_;
    }

    duration period_;
    std::optional<time_point> due_;
    std::size_t count_ = 0;
};

}  // namespace detail

/// `interval(period)` is a stream of 0, 1, 2 and so on, one for each period; with a period of zero or less,
/// as fast as timers fire. It completes on the clock's scheduler and does not allocate. Beyond the standard.
struct interval_t : kit::algorithm<interval_t, why::expected_a_duration_such_as_100ms> {
    template <class Rep, class Period, class Tag = interval_t>
    static detail::interval_stream<Tag> make_sender(std::chrono::duration<Rep, Period> period) noexcept {
        return detail::interval_stream<Tag>(detail::saturating_ceil<detail::clock::duration>(period));
    }
};
inline constexpr interval_t interval{};

}  // namespace ex
