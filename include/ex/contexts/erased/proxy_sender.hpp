// The two halves of a hop through a receiver_proxy: a sender that hands out a proxy for its receiver, and
// the way to run an ordinary sender for such a proxy.
#pragma once

#include <exception>
#include <tuple>
#include <utility>

#include <ex/contexts/backend/receiver_proxy.hpp>
#include <ex/core/connect.hpp>
#include <ex/detail/exceptions.hpp>
#include <ex/kit/attributes.hpp>
#include <ex/kit/child_receiver.hpp>
#include <ex/kit/claimant.hpp>
#include <ex/kit/queue_scheduler.hpp>
#include <ex/kit/return_trip.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/user_code.hpp>

namespace ex::detail {

// A `Launch` has the `scheduler`, a `scratch_size`, whether it `can_fail`, and a call operator that
// takes the proxy and the scratch memory.

template <class Launch, class... Env>
using proxy_signatures_t =
    std::conditional_t<Launch::can_fail, all_channels<set_value_t()>, infallible_signatures_t<Env...>>;

template <class Launch, class Receiver>
class proxy_operation final : receiver_proxy {
public:
    using operation_state_concept = operation_state_tag;

    proxy_operation(const Launch& launch, Receiver& receiver) noexcept
        : launch_(launch), receiver_(std::move(receiver)) {}
    proxy_operation(proxy_operation&&) = delete;

    void start() & noexcept {
        if constexpr (is_timer) kit::give_back_claim(receiver_);
        stop_.attach(detail::receiver_token(receiver_));
        launch_(static_cast<receiver_proxy&>(*this), space_.get());
    }

private:
    static constexpr bool is_timer = requires { Launch::is_timer; };

    void set_value() noexcept override {
        if constexpr (is_timer) {
            stop_.detach();
            claimant_.take(receiver_, [this] { return launch_.scheduler; }, {std::addressof(receiver_)});
        } else {
            complete(ex::set_value);
        }
    }
    void set_error(std::exception_ptr error) noexcept override { complete(ex::set_error, std::move(error)); }
    void set_stopped() noexcept override { complete(ex::set_stopped); }
    inplace_stop_token stop_token() const noexcept override {
        return stop_.token(detail::receiver_token(receiver_));
    }

    bool may_stop_here() const noexcept override { return detail::may_stop_here(ex::get_env(receiver_)); }
    stop_slot* nearest_stop_slot() const noexcept override {
        return detail::stop_slot_in(ex::get_env(receiver_));
    }

    template <class Channel, class... Args>
    void complete([[maybe_unused]] Channel channel, [[maybe_unused]] Args&&... args) noexcept {
        if constexpr (kit::has_signature<proxy_signatures_t<Launch, env_of_t<Receiver>>, Channel(Args...)>) {
            stop_.detach();
            channel(std::move(receiver_), std::forward<Args>(args)...);
        } else {
            detail::terminate_for_failed_return();
        }
    }

    Launch launch_;
    Receiver receiver_;
    stop_token_adapter<receiver_token_t<Receiver>> stop_;
    scratch_space<Launch::scratch_size> space_;
    EX_NO_UNIQUE_ADDRESS
    std::conditional_t<is_timer, plain_claimant<Receiver, decltype(Launch::scheduler)>, no_data> claimant_;
};

template <class Launch, class Receiver>
    requires(Launch::is_timer)
inline constexpr child_kind kind_of_child<proxy_operation<Launch, Receiver>> = child_kind::skippable;

template <class Launch>
struct [[nodiscard]] proxy_sender {
    using sender_concept = sender_tag;
    using value_tuple = std::tuple<>;
    Launch launch;

    template <class Self, class... Env>
    static consteval proxy_signatures_t<Launch, Env...> get_completion_signatures() {
        return {};
    }

    template <receiver Receiver>
    proxy_operation<Launch, Receiver> connect(Receiver receiver) const noexcept {
        return {launch, receiver};
    }

    scheduler_attributes<decltype(Launch::scheduler), set_value_t> get_env() const noexcept {
        return {launch.scheduler};
    }
};

struct proxy_env {
    const receiver_proxy* proxy;

    inplace_stop_token query(get_stop_token_t /*ask*/) const noexcept { return proxy->stop_token(); }
    bool query(may_stop_here_t /*ask*/) const noexcept { return proxy->may_stop_here(); }
    stop_slot* query(get_stop_slot_t /*ask*/) const noexcept { return proxy->nearest_stop_slot(); }
};

/// Runs a sender of no values and completes a proxy. It destroys itself first.
template <class Sender, class Allocator>
class proxied_operation {
    using child_receiver = kit::reporting_receiver<proxied_operation, proxy_env>;
    friend child_receiver;

public:
    proxied_operation(Sender&& sender, receiver_proxy& proxy, const Allocator& allocator, bool is_in_place)
        : proxy_(proxy),
          allocator_(allocator),
          is_in_place_(is_in_place),
          child_(ex::connect(std::move(sender), child_receiver{this})) {}

    void start() noexcept { ex::start(child_); }

private:
    proxy_env env_for_child() const noexcept { return {&proxy_}; }

    void child_completed(set_value_t /*channel*/) noexcept { destroy().set_value(); }
    void child_completed(set_stopped_t /*channel*/) noexcept { destroy().set_stopped(); }
    template <class Error>
    void child_completed(set_error_t /*channel*/, Error&& error) noexcept {
        std::exception_ptr kept = detail::exception_to_send(std::forward<Error>(error));
        destroy().set_error(std::move(kept));
    }

    receiver_proxy& destroy() noexcept {
        receiver_proxy& proxy = proxy_;
        detail::destroy_made(this, allocator_, is_in_place_);
        return proxy;
    }

    receiver_proxy& proxy_;
    EX_NO_UNIQUE_ADDRESS Allocator allocator_;
    bool is_in_place_;
    connect_result_t<Sender, child_receiver> child_;
};

template <class MakeSender, class Allocator = default_allocator>
void run_for_proxy(MakeSender make_sender, receiver_proxy& proxy, scratch space,
                   const Allocator& allocator = {}) noexcept {
    using operation = proxied_operation<decltype(make_sender()), Allocator>;
    const bool fits = detail::fits_in<operation>(space.size);
    operation* made = nullptr;
    std::exception_ptr error = kit::catch_exception([&] {
        made = detail::make_in<operation>(fits ? space.data : nullptr, allocator, make_sender(), proxy,
                                          allocator, fits);
    });
    if (made == nullptr) return proxy.set_error(std::move(error));
    made->start();
}

}  // namespace ex::detail
