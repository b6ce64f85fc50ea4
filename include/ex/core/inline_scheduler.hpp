#pragma once

#include <utility>

#include <ex/core/completion_queries.hpp>
#include <ex/core/completions.hpp>
#include <ex/core/operation_state.hpp>
#include <ex/core/receiver.hpp>
#include <ex/core/scheduler.hpp>

namespace ex {
namespace detail {

/// For a sender that completes inside start(), on one of `Channels`.
template <class... Channels>
struct inline_attributes {
    template <among<Channels...> Channel, class Env>
        requires answers<Env, get_start_scheduler_t> || answers<Env, get_scheduler_t>
    static constexpr auto query(get_completion_scheduler_t<Channel> /*query*/, const Env& env) noexcept {
        if constexpr (answers<Env, get_start_scheduler_t>) {
            return get_completion_scheduler<set_value_t>(get_start_scheduler(env),
                                                         without_scheduler<Env>{env});
        } else {
            return get_scheduler(env);
        }
    }

    template <among<Channels...> Channel, class Env>
    static constexpr start_domain_t<Env> query(get_completion_domain_t<Channel> /*query*/,
                                               const Env& /*env*/) noexcept {
        return {};
    }
};

template <class Receiver>
class inline_operation : immovable {
public:
    using operation_state_concept = operation_state_tag;

    constexpr explicit inline_operation(Receiver receiver) noexcept : receiver_(std::move(receiver)) {}

    constexpr void start() & noexcept { ex::set_value(std::move(receiver_)); }

private:
    Receiver receiver_;
};

struct [[nodiscard]] inline_sender {
    using sender_concept = sender_tag;
    using value_tuple = std::tuple<>;
    static constexpr bool completes_where_started = true;

    template <class Self, class... Env>
    static consteval completion_signatures<set_value_t()> get_completion_signatures() {
        return {};
    }

    template <receiver Receiver>
    constexpr inline_operation<Receiver> connect(Receiver receiver) const noexcept {
        return inline_operation<Receiver>(std::move(receiver));
    }

    static constexpr inline_attributes<set_value_t> get_env() noexcept { return {}; }
};

}  // namespace detail

/// The scheduler of "right here": its sender completes inside start(), and ignores stop requests.
struct EX_PROCESS_WIDE inline_scheduler : detail::inline_attributes<set_value_t> {
    using scheduler_concept = scheduler_tag;
    using inline_attributes::query;

    static constexpr detail::inline_sender schedule() noexcept { return {}; }
    static constexpr bool running_in_this_thread() noexcept { return true; }
    static constexpr forward_progress_guarantee query(get_forward_progress_guarantee_t /*query*/) noexcept {
        return forward_progress_guarantee::weakly_parallel;
    }
    constexpr bool operator==(const inline_scheduler& /*other*/) const noexcept { return true; }
};

}  // namespace ex
