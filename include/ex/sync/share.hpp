// share makes a sender that can be copied, and whose work runs only once. Every copy sends its result.
//
//     auto settings = ex::share(load_settings());
//     ex::when_all(settings | ex::then(open_window), settings | ex::then(connect_to_server))
//
// The work begins when the first copy is started. A waiter that is cancelled leaves at once, unless it is the
// last: that one asks the work to stop, and waits for it. So the work never runs with nobody waiting, and
// may refer to whatever outlives its waiters. share/ has how it gets by without a scheduler of its own.
#pragma once

#include <memory>
#include <type_traits>
#include <utility>

#include <ex/contexts/erased/erased_env.hpp>
#include <ex/core/stopped_error.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/child_receiver.hpp>
#include <ex/kit/claimant.hpp>
#include <ex/kit/returning_receiver.hpp>
#include <ex/kit/sender_base.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/stored_completion.hpp>
#include <ex/kit/user_code.hpp>
#include <ex/stop/stop_relay.hpp>
#include <ex/sync/share/shared_work.hpp>
#include <ex/sync/share/waiters_scheduler.hpp>

namespace ex {

struct share_t;

namespace detail {

struct shared_work_stopped_error : stopped_error {
    const char* what() const noexcept override {
        return "the shared work was stopped before it had a result";
    }
};

/// What is kept of the work. A waiter may be stopped whatever the work declares, and so may get an error.
template <class Work>
using shared_results_t =
    kit::merge_t<kit::stored_signatures_t<share_t, kit::signatures_t<Work, shared_work_env>>,
                 completion_signatures<set_error_t(std::exception_ptr), set_stopped_t()>>;

struct as_const_references {
    template <class Channel, class... Args>
    static completion_signatures<Channel(const Args&...)> rewrite(Channel (*)(Args...));
};

/// Sends on what it is given as const lvalues, so that the result stays for the next waiter.
template <class Receiver>
struct lending_receiver {
    using receiver_concept = receiver_tag;
    Receiver* receiver;

    template <class... Values>
    void set_value(const Values&... values) && noexcept {
        ex::set_value(std::move(*receiver), values...);
    }
    template <class Error>
    void set_error(const Error& error) && noexcept {
        ex::set_error(std::move(*receiver), error);
    }
    /// Nobody is stopped because somebody else was.
    void set_stopped() && noexcept {
        if (detail::receiver_token(*receiver).stop_requested()) return ex::set_stopped(std::move(*receiver));
        std::move(*this).set_error(detail::new_exception<shared_work_stopped_error>());
    }
};

template <class Results>
struct shared_result : shared_work {
    using shared_work::shared_work;
    kit::stored_completion<Results> result;
};

template <class Work>
class share_state : public shared_result<shared_results_t<Work>> {
    using work_receiver = kit::reporting_receiver<share_state, shared_work_env>;

public:
    template <class Source>
    share_state(std::in_place_t /*tag*/, Source&& work) : share_state::shared_result(&begin) {
        (void)work_.emplace(std::forward<Source>(work));
    }

private:
    friend work_receiver;

    static void begin(kit::job* base) noexcept {
        auto& self = *static_cast<share_state*>(base);
        const auto connect = [&] { return ex::connect(std::move(self.work_.get()), work_receiver{&self}); };
        std::exception_ptr error = kit::catch_exception([&] { self.operation_.emplace_from(connect); });
        self.work_.reset();
        if (error) return self.child_completed(ex::set_error, std::move(error));
        ex::start(self.operation_.get());
    }

    shared_work_env env_for_child() noexcept { return {this}; }

    // The operation goes now, since the result may be kept long after what the work refers to has gone.
    template <class Channel, class... Args>
    void child_completed(Channel channel, Args&&... args) noexcept {
        this->result.store(channel, std::forward<Args>(args)...);
        operation_.reset();
        this->finish(kit::completes_where_started<Work> && !this->may_start_elsewhere);
    }

    kit::slot<Work> work_;
    kit::slot<connect_result_t<Work, work_receiver>> operation_;
};

template <class Results, class Receiver>
class share_operation : result_waiter {
public:
    using operation_state_concept = operation_state_tag;

    share_operation(std::shared_ptr<shared_result<Results>> state, const erased_surroundings& around,
                    Receiver& receiver) noexcept
        : result_waiter(&on_free, *state, around.start, clock_to_lend(around),
                        detail::work_behind(around.start)),
          state_(std::move(state)),
          receiver_(std::move(receiver)) {}

    void start() & noexcept {
        const auto token = detail::receiver_token(receiver_);
        kit::give_back_claim(receiver_);
        if (observer* watcher = detail::observer_in(ex::get_env(receiver_))) watcher->pin();
        receiver_.hold_context();
        listener_.emplace(detail::token_to_listen_to(receiver_), cancel{this});
        const bool may_be_elsewhere = detail::may_start_elsewhere(ex::get_env(receiver_));
        if (state_->join(*this, token, may_be_elsewhere)) return;
        listener_.reset();
        complete(this);
    }

private:
    /// The clock of other shared work may be borrowed from this very waiter.
    static any_scheduler clock_to_lend(const erased_surroundings& around) noexcept {
        return detail::work_behind(around.clock) == nullptr ? around.clock : any_scheduler(around.start);
    }

    struct cancel {
        share_operation* self;
        relayed_request operator()() const noexcept { return self->state_->cancel(*self); }
    };

    static void on_free(kit::job* base) noexcept {
        auto& self = *static_cast<share_operation*>(base);
        self.listener_.reset();
        self.execute = &complete;
        self.is_on_scheduler ? complete(base) : self.receiver_.post(self);
    }

    static void complete(kit::job* base) noexcept {
        auto& self = *static_cast<share_operation*>(base);
        if (!self.gets_result) return ex::set_stopped(std::move(self.receiver_));
        self.claimant_.take(self.receiver_, [&self] { return self.lender.scheduler; }, {&self});
    }

    struct after_claim {
        share_operation* self;

        void operator()(bool has_claim) const noexcept {
            if (!has_claim) return ex::set_stopped(std::move(self->receiver_));

            // The receiver may destroy this operation, and go on using the references that it was given.
            const auto state = self->state_;
            lending_receiver<kit::returning_receiver<Receiver>> lend{&self->receiver_};
            state->result.send_to(lend);
        }
    };

    std::shared_ptr<shared_result<Results>> state_;
    kit::returning_receiver<Receiver> receiver_;
    stop_listener<receiver_token_t<Receiver>, cancel> listener_;
    EX_NO_UNIQUE_ADDRESS claimant<env_of_t<Receiver>, task_scheduler, after_claim> claimant_;
};

/// Its type depends only on the results, so different work can be kept in one container.
template <class Results, class Tag = share_t>
struct [[nodiscard]] share_sender
    : kit::sender_base<share_sender<Results, Tag>, kit::rewrite_t<Results, as_const_references>, Tag,
                       std::shared_ptr<shared_result<Results>>> {
    using share_sender::sender_base::connect;
    static constexpr bool completes_where_started = true;

    template <class Self, class Receiver>
    static share_operation<Results, Receiver> connect(Self&& self, Receiver receiver) {
        if (!self.data) kit::terminate_because("a shared sender was connected after it had been moved from");
        return {kit::forward_like<Self>(self.data), erased_surroundings(ex::get_env(receiver)), receiver};
    }
};

}  // namespace detail

/// The type of `share(task<T>)`, for a member or a container.
template <class T = void>
using shared_task = detail::share_sender<detail::all_channels<detail::value_signature_t<T>>>;

/// `share(sender)` is a copyable sender of the sender's result, as const references, on the start scheduler.
/// This call allocates, and waiting does not. Beyond the standard.
struct share_t : kit::closure_adaptor<share_t, why::expected_one_sender> {
    template <sender Sender, class Work = std::decay_t<Sender>>
    static detail::share_sender<detail::shared_results_t<Work>> make_sender(Sender&& sender) {
        return {{std::make_shared<detail::share_state<Work>>(std::in_place, std::forward<Sender>(sender))}};
    }
};
inline constexpr share_t share{};

}  // namespace ex
