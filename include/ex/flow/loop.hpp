// Running one sender after another on a flat stack: the operation behind repeat, filter and take.
//
// A plan says what to run and when to end:
//     auto next_round();                    the sender of one round
//     bool is_over();                       true if not even one round is needed
//     bool is_last(const Values&...);       asked with the values of each round
//     nothrow<Env...>                       whether none of this can throw
//     rounds_take_items                     whether a round may take an item, and so gets when_any's claim
// The loop sends a `Result` made of the last values, or nothing if that is void.
#pragma once

#include <type_traits>
#include <utility>

#include <ex/detail/inline_completion.hpp>
#include <ex/kit/child_env.hpp>
#include <ex/kit/child_receiver.hpp>
#include <ex/kit/release_permits.hpp>
#include <ex/kit/returning_receiver.hpp>
#include <ex/kit/sender_base.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/user_code.hpp>
#include <ex/stop/token_deadline.hpp>

namespace ex::detail {

template <class Plan>
using round_t = decltype(std::declval<Plan&>().next_round());

/// A loop ends as stopped at a request, whether or not its rounds heed one.
template <class Plan, class Result, class... Env>
using loop_signatures_t =
    kit::merge_t<completion_signatures<value_signature_t<Result>, set_stopped_t()>,
                 kit::only_t<set_error_t, kit::child_signatures_t<round_t<Plan>, Env...>>,
                 kit::exception_unless<Plan::template nothrow<Env...>>>;

template <class Plan, class Result, class Receiver>
class loop_operation : kit::job {
    using round_env = std::conditional_t<Plan::rounds_take_items, kit::last_child_env_t<Receiver>,
                                         kit::child_env_t<Receiver>>;
    using round_receiver = kit::reporting_receiver<loop_operation, round_env>;
    static constexpr bool nothrow = Plan::template nothrow<env_of_t<Receiver>>;

public:
    using operation_state_concept = operation_state_tag;

    loop_operation(Plan plan, Receiver& receiver)
        : kit::job(&run_rounds), plan_(std::move(plan)), receiver_(std::move(receiver)) {}

    void start() & noexcept {
        if (!plan_.is_over()) {
            if (receiver_.begin_on_scheduler(*this)) run_rounds(this);
        } else if constexpr (std::is_void_v<Result>) {
            ex::set_value(std::move(receiver_));
        } else {
            ex::set_value(std::move(receiver_), Result());
        }
    }

private:
    friend round_receiver;

    round_env env_for_child() const noexcept {
        if constexpr (Plan::rounds_take_items) {
            return kit::last_child_env(receiver_);
        } else {
            return kit::child_env(receiver_);
        }
    }

    /// Goes round for as long as rounds complete inside their start.
    static void run_rounds(kit::job* base) noexcept {
        auto& self = *static_cast<loop_operation*>(base);
        while (self.connect_round() && self.inline_.start(*self.round_) &&
               self.receiver_.end_step(self, true)) {
        }
    }

    /// False if it has completed the receiver instead.
    bool connect_round() noexcept {
        if (detail::is_known_to_stop(detail::receiver_token(receiver_))) {
            ex::set_stopped(std::move(receiver_));
            return false;
        }
        const auto connect = [this] { return ex::connect(plan_.next_round(), round_receiver{this}); };
        return kit::try_or_set_error<nothrow>(receiver_, [&] { round_.emplace_from(connect); });
    }

    template <class Channel, class... Args>
    void child_completed([[maybe_unused]] Channel pass_on, Args&&... args) noexcept {
        [[maybe_unused]] inline_marker* marker = inline_.take_marker();
        if constexpr (std::is_same_v<Channel, set_value_t>) {
            bool last = false;
            if (!kit::try_or_set_error<nothrow>(receiver_, [&] { last = plan_.is_last(args...); })) return;
            if (!last) {
                round_.reset();
                kit::give_back_claim(receiver_);
                detail::notice_deadline(detail::receiver_token(receiver_));
                if (marker != nullptr) {
                    marker->caller_goes_on = true;
                } else if (receiver_.end_step(*this, kit::completes_where_started<round_t<Plan>>)) {
                    trampoline::run(*this);
                }
            } else if constexpr (std::is_void_v<Result>) {
                kit::discard(std::forward<Args>(args)...);
                ex::set_value(std::move(receiver_));
            } else {
                kit::send_result_of(receiver_,
                                    [&]() noexcept(nothrow) { return Result(std::forward<Args>(args)...); });
            }
        } else {
            pass_on(std::move(receiver_), std::forward<Args>(args)...);
        }
    }

    Plan plan_;
    kit::returning_receiver<Receiver> receiver_;
    inline_completion inline_;
    kit::slot<connect_result_t<round_t<Plan>, round_receiver>> round_;
};

}  // namespace ex::detail
