// Senders and receivers whose moment and thread a model decides.
#pragma once

#include <type_traits>
#include <utility>

#include "model/model.hpp"

namespace model {

enum class outcome { none, value, error, stopped };

/// Completes its sender when fire() is called or stop is requested, whichever is first after start().
class trigger {
public:
    /// Sends a pointer to `payload`, which it has just written.
    void fire(outcome how) noexcept {
        if (claimed_.exchange(true, std::memory_order_relaxed)) return;
        how_ = how;
        payload.set(1);
        arrive();
    }

    struct sender {
        using sender_concept = ex::sender_tag;
        using completion_signatures =
            ex::completion_signatures<ex::set_value_t(plain*), ex::set_error_t(plain*), ex::set_stopped_t()>;
        trigger* source;

        template <class Receiver>
        auto connect(Receiver receiver) const noexcept {
            return operation<Receiver>(source, std::move(receiver));
        }
    };

    sender wait() noexcept { return {this}; }

    plain payload;

private:
    template <class Receiver>
    struct operation : ex::detail::job {
        using operation_state_concept = ex::operation_state_tag;
        struct on_stop {
            trigger* source;
            void operator()() const noexcept { source->fire(outcome::stopped); }
        };

        operation(trigger* from, Receiver target) noexcept
            : job(&complete), source(from), receiver(std::move(target)) {}

        void start() & noexcept {
            listener.emplace(ex::get_stop_token(ex::get_env(receiver)), on_stop{source});
            source->waiter_ = this;
            source->arrive();
        }

        static void complete(job* base) noexcept {
            auto& self = *static_cast<operation*>(base);
            self.listener.reset();
            if (self.source->how_ == outcome::value)
                return ex::set_value(std::move(self.receiver), &self.source->payload);
            if (self.source->how_ == outcome::error)
                return ex::set_error(std::move(self.receiver), &self.source->payload);
            ex::set_stopped(std::move(self.receiver));
        }

        trigger* source;
        Receiver receiver;
        ex::detail::stop_listener<ex::detail::receiver_token_t<Receiver>, on_stop> listener;
    };

    void arrive() noexcept {
        if (missing_.fetch_sub(1, std::memory_order_acq_rel) == 1) waiter_->run();
    }

    ex::detail::atomic<bool> claimed_{false};
    ex::detail::atomic<unsigned> missing_{2};
    outcome how_ = outcome::none;
    ex::detail::job* waiter_ = nullptr;
};

/// Starts a sender, and destroys its operation inside the completion, as a receiver may. `then()` follows.
/// Every `plain*` that the completion carries must have been written, and visibly so.
template <class Sender, class Then>
class started {
public:
    started(Sender sender, ex::inplace_stop_token token, Then then) : token_(token), then_(std::move(then)) {
        ex::start(
            operation_.emplace(ex::emplacer{[&] { return ex::connect(std::move(sender), receiver{this}); }}));
    }
    started(started&&) = delete;

    [[nodiscard]] outcome result() const noexcept { return static_cast<outcome>(result_.get()); }

private:
    using env = ex::env<ex::prop<ex::get_stop_token_t, ex::inplace_stop_token>,
                        ex::prop<ex::get_start_scheduler_t, ex::inline_scheduler>>;

    struct receiver {
        using receiver_concept = ex::receiver_tag;
        started* self;

        void set_value(auto... sent) && noexcept { self->complete(outcome::value, sent...); }
        void set_error(plain* sent) && noexcept { self->complete(outcome::error, sent); }
        void set_error(const std::exception_ptr& /*error*/) && noexcept { self->complete(outcome::error); }
        void set_stopped() && noexcept { self->complete(outcome::stopped); }
        env get_env() const noexcept { return {{{}, self->token_}, {}}; }
    };

    void complete(outcome how, auto... sent) noexcept {
        (expect(sent->get() == 1), ...);
        expect(result() == outcome::none);
        result_.set(static_cast<int>(how));
        operation_.destroy();
        then_();
    }

    ex::inplace_stop_token token_;
    Then then_;
    plain result_;
    doomed<ex::connect_result_t<Sender, receiver>> operation_;
};

inline constexpr auto nothing_more = []() noexcept {};

}  // namespace model
