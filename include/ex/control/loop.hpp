// Running one sender after another on a flat stack: the operation behind repeat, filter and take.
//
// A plan says what to run and when to end:
//     auto next_round();                    the sender of one round
//     bool is_over();                       true if not even one round is needed
//     bool is_last(const Values&...);       asked with the values of each round
//     nothrow<Env...>                       whether none of this can throw
// The loop sends a `Result` made of the last values, or nothing if that is void.
#pragma once

#include <type_traits>
#include <utility>

#include <ex/control/way_home.hpp>
#include <ex/core/attributes.hpp>
#include <ex/core/receiver_ref.hpp>
#include <ex/core/user_code.hpp>

namespace ex::detail {

template <class Plan>
using round_t = decltype(std::declval<Plan&>().next_round());

/// A loop ends as stopped at a request, whether or not its rounds heed one.
template <class Plan, class Result, class... Env>
using loop_signatures_t = merge_t<completion_signatures<value_signature_t<Result>, set_stopped_t()>,
                                  only_t<set_error_t, child_signatures_t<round_t<Plan>, Env...>>,
                                  exception_unless<Plan::template nothrow<Env...>>>;

template <class Plan, class Result, class Receiver>
class loop_operation : job {
    using round_receiver = reporting_receiver<loop_operation, child_env_t<Receiver>>;
    static constexpr bool nothrow = Plan::template nothrow<env_of_t<Receiver>>;

public:
    using operation_state_concept = operation_state_tag;

    loop_operation(Plan plan, Receiver& receiver)
        : job(&run_round), plan_(std::move(plan)), receiver_(std::move(receiver)) {}

    void start() & noexcept {
        if (!plan_.is_over()) {
            run_round(this);
        } else if constexpr (std::is_void_v<Result>) {
            ex::set_value(std::move(receiver_));
        } else {
            ex::set_value(std::move(receiver_), Result());
        }
    }

private:
    friend round_receiver;

    child_env_t<Receiver> env_for_child() const noexcept { return detail::child_env(receiver_); }

    static void run_round(job* base) noexcept {
        auto& self = *static_cast<loop_operation*>(base);
        const auto connect_round = [&] {
            return ex::connect(self.plan_.next_round(), round_receiver{&self});
        };
        if (detail::receiver_token(self.receiver_).stop_requested()) {
            ex::set_stopped(std::move(self.receiver_));
        } else if (detail::try_or_set_error<nothrow>(self.receiver_,
                                                     [&] { self.round_.emplace_from(connect_round); })) {
            ex::start(*self.round_);
        }
    }

    template <class Channel, class... Args>
    void child_completed([[maybe_unused]] Channel pass_on, Args&&... args) noexcept {
        if constexpr (std::is_same_v<Channel, set_value_t>) {
            bool last = false;
            if (!detail::try_or_set_error<nothrow>(receiver_, [&] { last = plan_.is_last(args...); })) return;
            if (!last) {
                round_.reset();
                home_.resume(receiver_, *this, completes_where_started<round_t<Plan>>);
            } else if constexpr (std::is_void_v<Result>) {
                ex::set_value(std::move(receiver_));
            } else {
                detail::send_result_of(
                    receiver_, [&]() noexcept(nothrow) { return Result(std::forward<Args>(args)...); });
            }
        } else {
            pass_on(std::move(receiver_), std::forward<Args>(args)...);
        }
    }

    Plan plan_;
    Receiver receiver_;
    way_home<Receiver> home_;
    slot<connect_result_t<round_t<Plan>, round_receiver>> round_;
};

}  // namespace ex::detail
