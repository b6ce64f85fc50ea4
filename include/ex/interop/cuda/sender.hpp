// The sender that runs steps on the GPU, once its child has sent its values.
//
// The operation hands all the steps to ex::blocking. There they are queued on a new stream, one after
// another, and then the thread sleeps until they have run. The result is sent from the context's own thread.
#pragma once

#include <concepts>
#include <exception>
#include <stdexcept>
#include <tuple>
#include <type_traits>
#include <utility>

#include <ex/interop/blocking.hpp>
#include <ex/interop/cuda/context.hpp>
#include <ex/interop/cuda/stream.hpp>
#include <ex/kit.hpp>

namespace ex {

struct cuda_enqueue_t;

namespace why {
struct this_step_must_follow_work_on_the_gpu_so_put_schedule_or_continues_on_before_it;
}  // namespace why

}  // namespace ex

namespace ex::cuda_detail {

template <class... Values>
using kept_values = std::tuple<std::decay_t<Values>...>;

template <class... Values>
completion_signatures<set_value_t(Values...), set_error_t(std::exception_ptr), set_stopped_t()>
    signatures_for(std::tuple<Values...>);

template <class Step>
struct step_rule {
    using channel = set_value_t;

    template <class... Values>
    static auto rewrite(channel (*)(Values...)) -> decltype(cuda_detail::signatures_for(
        std::declval<std::invoke_result_t<Step&, stream&, kept_values<Values...>>>()));
};

template <class Sender, class Env>
concept names_device = requires(const Sender& sender, const Env& env) {
    {
        get_completion_scheduler<set_value_t>(ex::get_env(sender), env)
    } -> std::convertible_to<cuda_context::scheduler_type>;
};

/// Null if the sender does not say. A when_all cannot, since its children may be on several.
template <class Sender, class Env>
device* device_of([[maybe_unused]] const Sender& sender, [[maybe_unused]] const Env& env) noexcept {
    if constexpr (names_device<Sender, Env>) {
        return &get_completion_scheduler<set_value_t>(ex::get_env(sender), env).get_context();
    } else {
        return nullptr;
    }
}

template <class Step, class Child, class Receiver>
class device_operation : public kit::operation_base<Receiver, Step> {
    /// The function that is given to ex::blocking.
    struct queue_steps {
        device_operation* self;
        void operator()() const { self->run_on_stream(); }
    };
    struct of_call {};

    using call_env =
        env<prop<get_start_scheduler_t, cuda_context::scheduler_type>, kit::child_env_t<Receiver>>;
    using call_receiver = kit::reporting_receiver<device_operation, call_env, of_call>;
    using child_receiver = kit::reporting_receiver<device_operation, kit::child_env_t<Receiver>>;
    using child_values = kit::only_t<set_value_t, kit::child_signatures_t<Child, env_of_t<Receiver>>>;

public:
    device_operation(Step step, Child&& child, Receiver&& next)
        : device_operation::operation_base(std::move(next), std::move(step)),
          device_(cuda_detail::device_of(child, env_for_child())),
          child_(ex::connect(std::move(child), child_receiver{this})) {}

    void start() & noexcept { ex::start(child_); }

private:
    friend call_receiver;
    friend child_receiver;

    kit::child_env_t<Receiver> env_for_child() const noexcept { return kit::child_env(this->receiver); }
    call_env env_for_child(of_call /*kind*/) const noexcept {
        return call_env({get_start_scheduler, cuda_context::scheduler_type(device_)}, env_for_child());
    }

    template <class Channel, class... Args>
    void child_completed([[maybe_unused]] Channel pass_on, Args&&... args) noexcept {
        if constexpr (std::is_same_v<Channel, set_value_t>) {
            const auto prepare = [&] {
                if (device_ == nullptr) device_ = device::running_here();
                if (device_ == nullptr)
                    throw std::logic_error("ex: put continues_on before this step, to say which GPU runs it");
                values_.emplace_from([&] { return kept_values<Args...>(std::forward<Args>(args)...); });
                call_.emplace_from(
                    [this] { return ex::connect(ex::blocking(queue_steps{this}), call_receiver{this}); });
            };
            if (kit::try_or_set_error<false>(this->receiver, prepare)) ex::start(call_.get());
        } else {
            pass_on(std::move(this->receiver), std::forward<Args>(args)...);
        }
    }

    void run_on_stream() {
        stream queue(*device_, stop_.token());
        stop_.attach(get_stop_token(ex::get_env(this->receiver)));
        std::exception_ptr failure;
        values_.visit(
            [&](auto& values) { failure = kit::catch_exception([&] { queue_all(queue, values); }); });
        stop_.detach();
        queue.wait();  // also after a failure, since the steps before it are using the caller's memory
        if (failure) std::rethrow_exception(failure);
    }

    template <class Values>
    void queue_all(stream& queue, Values& values) {
        try {
            auto sent = this->data(queue, std::move(values));
            std::apply([this](auto&... each) { result_.store(set_value, std::move(each)...); }, sent);
        } catch (const rest_is_skipped&) {
            result_.store(set_stopped);
        }
    }

    template <class Channel, class... Error>
    void child_completed(of_call /*kind*/, [[maybe_unused]] Channel pass_on, Error&&... error) noexcept {
        if constexpr (std::is_same_v<Channel, set_value_t>) {
            result_.send_to(this->receiver);
        } else {
            pass_on(std::move(this->receiver), std::forward<Error>(error)...);
        }
    }

    device* device_;
    kit::gather_t<set_value_t, child_values, kept_values, kit::one_of> values_;
    kit::stored_completion<kit::rewrite_t<child_values, step_rule<Step>>> result_;
    kit::stop_relay<stop_token_of_t<env_of_t<Receiver>>> stop_;
    kit::slot<connect_result_t<std::invoke_result_t<blocking_t, queue_steps>, call_receiver>> call_;
    connect_result_t<Child, child_receiver> child_;
};

template <class Sender, class Env,
          class Domain = kit::domain_of_t<set_value_t, Sender, kit::joined_env_t<env<>, Env>>>
concept ends_on_device = std::is_same_v<Domain, cuda_domain> || std::is_void_v<Domain>;

template <class Step, class Child>
struct [[nodiscard]] device_sender
    : kit::adaptor_sender<device_sender<Step, Child>, cuda_enqueue_t, Step, Child, step_rule<Step>> {
    using device_sender::adaptor_sender::connect;
    static constexpr bool completes_where_started = false;

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        if constexpr ((ends_on_device<Child, Env> && ...)) {
            return kit::rewrite_t<kit::child_signatures_t<Child, Env...>, step_rule<Step>>{};
        } else {
            return mistake<
                cuda_enqueue_t,
                why::this_step_must_follow_work_on_the_gpu_so_put_schedule_or_continues_on_before_it>{};
        }
    }

    template <class Receiver>
    static device_operation<Step, Child, Receiver> connect(device_sender&& self, Receiver receiver) {
        return {std::move(self.data), std::move(self.child), std::move(receiver)};
    }
};

}  // namespace ex::cuda_detail
