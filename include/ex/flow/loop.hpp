// Running one sender after another on a flat stack: the operation behind repeat, retry, filter and take.
//
// A plan says what to run and when to end:
//     channel                           the completion after which there may be another round
//     auto next_round();                the sender of one round
//     bool is_last(const Args&...);     asked with the arguments of each such completion
//     nothrow<Env...>                   whether none of this can throw
//     rounds_give_result                whether a round's value may be the result, as for last_child_env
//     optional<Sender> next_pause();    what to wait for between two rounds, if the plan has this member
//
// A loop over values ends by sending a `Result` made of the last ones, or nothing if that is void. It also
// asks the plan whether it `is_over()` before the first round. A loop over errors passes the last one on.
#pragma once

#include <type_traits>
#include <utility>

#include <ex/detail/inline_completion.hpp>
#include <ex/kit/child_env.hpp>
#include <ex/kit/child_receiver.hpp>
#include <ex/kit/end_of_use.hpp>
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

template <class Plan>
concept has_pauses = requires(Plan& plan) { plan.next_pause(); };

/// The kind of child that a pause is, for reporting_receiver.
struct pause_kind {};

template <class Plan, class Receiver>
struct pause_operation {
    using type = no_data;
};
template <has_pauses Plan, class Receiver>
struct pause_operation<Plan, Receiver> {
    using type =
        connect_result_t<typename decltype(std::declval<Plan&>().next_pause())::value_type, Receiver>;
};

/// A loop's own receiver. It has the stop_slot for the waits of the rounds, and detaches that as the loop
/// ends.
template <class Receiver>
class loop_receiver : public kit::returning_receiver<Receiver> {
    using base = kit::returning_receiver<Receiver>;

public:
    using base::base;

    void choose_stop_slot() noexcept {
        listeners = own_.choose_for(detail::receiver_token(*this), detail::stop_slot_in(this->get_env()));
    }

    template <class... Values>
    void set_value(Values&&... values) && noexcept {
        detached().set_value(std::forward<Values>(values)...);
    }
    template <class Error>
    void set_error(Error&& error) && noexcept {
        detached().set_error(std::forward<Error>(error));
    }
    void set_stopped() && noexcept { detached().set_stopped(); }

    stop_slot* listeners = nullptr;

private:
    base&& detached() noexcept {
        own_.detach();
        return std::move(*this);
    }

    stop_slot own_;
};

template <class Plan, class Result, class Receiver>
class loop_operation : kit::job {
    using slot_env = copied_prop<get_stop_slot_t, stop_slot*>;
    using round_env =
        env<slot_env, std::conditional_t<Plan::rounds_give_result, kit::last_child_env_t<Receiver>,
                                         kit::child_env_t<Receiver>>>;
    using round_receiver = kit::reporting_receiver<loop_operation, round_env>;
    using pause_receiver = kit::reporting_receiver<loop_operation, kit::child_env_t<Receiver>, pause_kind>;

    static constexpr bool nothrow = Plan::template nothrow<env_of_t<Receiver>>;
    static constexpr bool is_over_values = std::is_same_v<typename Plan::channel, set_value_t>;

public:
    using operation_state_concept = operation_state_tag;

    loop_operation(Plan plan, Receiver& receiver)
        : kit::job(&run_rounds), plan_(std::move(plan)), receiver_(std::move(receiver)) {}

    void start() & noexcept {
        if constexpr (is_over_values) {
            if (plan_.is_over()) return send_result();
        }
        receiver_.choose_stop_slot();
        if (receiver_.begin_on_scheduler(*this)) run_rounds(this);
    }

private:
    friend round_receiver;
    friend pause_receiver;

    round_env env_for_child() const noexcept {
        if constexpr (Plan::rounds_give_result) {
            return {{receiver_.listeners}, kit::last_child_env(receiver_)};
        } else {
            return {{receiver_.listeners}, kit::child_env(receiver_)};
        }
    }
    kit::child_env_t<Receiver> env_for_child(pause_kind /*kind*/) const noexcept {
        return kit::child_env(receiver_);
    }

    /// Goes round for as long as rounds complete inside their start.
    static void run_rounds(kit::job* base) noexcept {
        auto& self = *static_cast<loop_operation*>(base);
        const auto connect = [&self] { return ex::connect(self.plan_.next_round(), round_receiver{&self}); };
        do {
            if (std::exchange(self.heeds_stop_, true) &&
                detail::is_known_to_stop(detail::receiver_token(self.receiver_)))
                return ex::set_stopped(std::move(self.receiver_));
        } while (self.launch(connect) && self.receiver_.end_step(self, true));
    }

    /// Starts a child in the memory of the last. True if it has ended already, and another round is to
    /// follow.
    template <class Connect>
    bool launch(const Connect& connect) noexcept {
        return kit::try_or_set_error<nothrow>(receiver_, [&] { running_.emplace_from(connect); }) &&
               inline_.start(running_.template get<decltype(connect())>());
    }

    template <class Channel, class... Args>
    void child_completed([[maybe_unused]] Channel pass_on, Args&&... args) noexcept {
        [[maybe_unused]] inline_marker* marker = inline_.take_marker();
        if constexpr (std::is_same_v<Channel, typename Plan::channel>) {
            bool last = false;
            if (!kit::try_or_set_error<nothrow>(receiver_, [&] { last = plan_.is_last(args...); })) return;
            if (!last) return end_round(marker);
        }
        if constexpr (is_over_values && std::is_same_v<Channel, set_value_t>) {
            send_result(std::forward<Args>(args)...);
        } else {
            pass_on(std::move(receiver_), std::forward<Args>(args)...);
        }
    }

    template <class Channel, class... Args>
    void child_completed(pause_kind /*kind*/, [[maybe_unused]] Channel pass_on, Args&&... args) noexcept {
        [[maybe_unused]] inline_marker* marker = inline_.take_marker();
        if constexpr (std::is_same_v<Channel, set_value_t>) {
            go_round(marker, false);
        } else {
            pass_on(std::move(receiver_), std::forward<Args>(args)...);
        }
    }

    void end_round(inline_marker* marker) noexcept {
        running_.reset();
        kit::give_back_claim(receiver_);
        if constexpr (has_pauses<Plan>) {
            if (const auto pause = plan_.next_pause()) {
                if (launch([&] {
                        return ex::connect(std::decay_t<decltype(*pause)>(*pause), pause_receiver{this});
                    }))
                    go_round(marker, false);
                return;
            }
        }
        go_round(marker, kit::completes_where_started<round_t<Plan>>);
    }

    void go_round(inline_marker* marker, bool is_on_scheduler) noexcept {
        detail::notice_deadline(detail::receiver_token(receiver_));
        if (marker != nullptr) {
            marker->caller_goes_on = true;
        } else if (receiver_.end_step(*this, is_on_scheduler)) {
            trampoline::run(*this);
        }
    }

    template <class... Values>
    void send_result(Values&&... values) noexcept {
        if constexpr (std::is_void_v<Result>) {
            kit::discard(std::forward<Values>(values)...);
            ex::set_value(std::move(receiver_));
        } else {
            kit::send_result_of(receiver_,
                                [&]() noexcept(nothrow) { return Result(std::forward<Values>(values)...); });
        }
    }

    Plan plan_;
    loop_receiver<Receiver> receiver_;
    inline_completion inline_;
    bool heeds_stop_ = is_over_values;  // a retry of what does not fail must change nothing, so it tries once
    kit::one_of<connect_result_t<round_t<Plan>, round_receiver>,
                typename pause_operation<Plan, pause_receiver>::type>
        running_;
};

}  // namespace ex::detail
