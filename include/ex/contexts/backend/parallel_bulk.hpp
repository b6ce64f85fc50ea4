// The domain through which the library's schedulers replace bulk with a parallel version.
//
// This is the door that any scheduler can use: answer get_completion_domain with a type whose
// transform_sender takes the senders to replace.
#pragma once

#include <cstddef>
#include <exception>
#include <type_traits>
#include <utility>

#include <ex/algorithms/bulk.hpp>
#include <ex/contexts/backend/receiver_proxy.hpp>
#include <ex/contexts/pool/pool_context.hpp>
#include <ex/core/observer.hpp>
#include <ex/detail/parker.hpp>
#include <ex/kit/child_env.hpp>
#include <ex/kit/child_receiver.hpp>
#include <ex/kit/operation_base.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/user_code.hpp>

namespace ex::detail {

/// A backend is anything with `start_bulk(bulk_request)`. All but the pool may fail or be cancelled.
template <class Backend>
using backend_failures_t =
    signatures_if<!std::is_same_v<Backend, current_pool>, set_error_t(std::exception_ptr), set_stopped_t()>;

/// Whether the values can be moved into the operation. The pool's loop declares no error for a move to throw.
template <class Backend, class... Values>
concept move_into_operation = bool((!std::is_lvalue_reference_v<Values> && ...)) &&
                              (kit::nothrow_storable<Values...> ||
                               (kit::storable<Values...> && !std::is_same_v<Backend, current_pool>));

template <class Backend, class Bulk, class Child, class Receiver>
class parallel_bulk_operation final : bulk_item_receiver_proxy {
    using child_receiver = kit::reporting_receiver<parallel_bulk_operation, kit::last_child_env_t<Receiver>>;
    using child_signatures = kit::child_signatures_t<Child, env_of_t<Receiver>>;
    using signatures =
        kit::merge_t<kit::rewrite_t<child_signatures, typename Bulk::rule>, backend_failures_t<Backend>>;
    using data_type = typename Bulk::data_type;
    using shape_type = std::tuple_element_t<1, data_type>;
    template <class... Values>
    using room_for = std::conditional_t<move_into_operation<Backend, Values...>,
                                        kit::pack<std::decay_t<Values>...>, kit::pack<>>;

    static constexpr bool in_parallel = parallel<std::tuple_element_t<0, data_type>>;

public:
    using operation_state_concept = operation_state_tag;

    parallel_bulk_operation(Backend backend, Bulk& bulk, Receiver& receiver)
        : backend_(std::move(backend)),
          receiver_(std::move(receiver)),
          data_(detail::data_for(receiver_, std::move(bulk.data))),
          child_(ex::connect(std::move(bulk.child), child_receiver{this})) {}
    parallel_bulk_operation(parallel_bulk_operation&&) = delete;

    void start() & noexcept { ex::start(child_); }

private:
    friend child_receiver;

    kit::last_child_env_t<Receiver> env_for_child() const noexcept { return kit::last_child_env(receiver_); }

    template <class Channel, class... Args>
    void child_completed(Channel pass_on, Args&&... args) noexcept {
        if constexpr (std::is_same_v<Channel, set_value_t>) {
            if (data_.template get<1>() > 0) return spread(std::forward<Args>(args)...);
        }
        pass_on(std::move(receiver_), std::forward<Args>(args)...);
    }

    /// Values are moved into the operation, and the last worker to finish sends them on. A reference may not
    /// outlive this call, though, and a copy would hide the function's changes. So then this thread runs the
    /// loop, with the help of its own pool if it has one, and waits only for items that others have begun.
    template <class... Values>
    void spread(Values&&... values) noexcept {
        if constexpr (move_into_operation<Backend, Values...>) {
            const auto keep = [&] {
                kept_.emplace_from([&] { return kit::make_pack(std::forward<Values>(values)...); });
            };
            if (!kit::try_or_set_error<kit::nothrow_storable<Values...>>(receiver_, keep)) return;
            using kept = room_for<Values...>;
            backend_.start_bulk(request_for(kept_.template get<kept>(), &send<kept>));
        } else {
            kit::pack<Values&&...> lent{{std::forward<Values>(values)}...};
            parker until_done;
            waiting_ = &until_done;
            bulk_request request =
                request_for(lent, [](parallel_bulk_operation& self) noexcept { self.waiting_->unpark(); });
            request.is_awaited = true;
            current_pool::start_bulk(request);
            until_done.park();
            send<decltype(lent)>(*this);
        }
    }

    template <class Pack>
    bulk_request request_for(Pack& values, void (*when_done)(parallel_bulk_operation&) noexcept) noexcept {
        values_ = &values;
        run_ = &run<Pack>;
        when_done_ = when_done;
        stop_.attach(backend_token());
        const auto count = in_parallel ? static_cast<std::size_t>(data_.template get<1>()) : 1;
        return {*this, count, Bulk::rule::chunked, space_.get()};
    }

    template <class Pack>
    static void run(parallel_bulk_operation& self, shape_type begin, shape_type end) {
        static_cast<Pack*>(self.values_)->apply([&](auto&... values) {
            detail::run_items<decltype(Bulk::tag)>(self.data_.template get<2>(), begin, end, values...);
        });
    }

    template <class Pack>
    static void send(parallel_bulk_operation& self) noexcept {
        Receiver& receiver = self.receiver_;
        self.stop_.detach();
        if constexpr (kit::has_signature<signatures, set_error_t(std::exception_ptr)>) {
            if (self.failed_.load(std::memory_order_relaxed))
                return ex::set_error(std::move(receiver), std::move(self.error_));
        }
        if constexpr (kit::has_signature<signatures, set_stopped_t()>) {
            if (self.stopped_) return ex::set_stopped(std::move(receiver));
        }
        std::move(*static_cast<Pack*>(self.values_)).apply([&receiver]<class... Values>(Values&&... values) {
            ex::set_value(std::move(receiver), std::forward<Values>(values)...);
        });
    }

    // The backend calls these. It orders every execute() before the completion, so `failed_` can be relaxed.
    void execute(std::size_t begin, std::size_t end) noexcept override {
        if (failed_.load(std::memory_order_relaxed)) return;
        const watched_run chunk(detail::observer_of(receiver_), "bulk");
        const auto last = in_parallel ? static_cast<shape_type>(end) : data_.template get<1>();
        if (std::exception_ptr error =
                kit::catch_exception([&] { run_(*this, static_cast<shape_type>(begin), last); })) {
            keep_first(std::move(error));
        }
    }
    void set_value() noexcept override { when_done_(*this); }
    void set_error(std::exception_ptr error) noexcept override {
        keep_first(detail::exception_to_send(std::move(error)));
        when_done_(*this);
    }
    void set_stopped() noexcept override {
        stopped_ = true;
        when_done_(*this);
    }
    inplace_stop_token stop_token() const noexcept override { return stop_.token(backend_token()); }

    void keep_first(std::exception_ptr error) noexcept {
        if (!failed_.exchange(true, std::memory_order_relaxed)) error_ = std::move(error);
    }

    using token_type = std::conditional_t<std::is_same_v<Backend, current_pool>, never_stop_token,
                                          receiver_token_t<Receiver>>;

    token_type backend_token() const noexcept {
        if constexpr (std::is_same_v<Backend, current_pool>) {
            return {};
        } else {
            return detail::receiver_token(receiver_);
        }
    }

    template <class... Packs>
    using one_or_none = kit::one_of<kit::pack<>, Packs...>;

    Backend backend_;
    Receiver receiver_;
    data_type data_;
    void* values_ = nullptr;
    void (*run_)(parallel_bulk_operation&, shape_type, shape_type) = nullptr;
    void (*when_done_)(parallel_bulk_operation&) noexcept = nullptr;
    parker* waiting_ = nullptr;
    atomic<bool> failed_{false};
    bool stopped_ = false;
    std::exception_ptr error_;
    stop_token_adapter<token_type> stop_;
    kit::gather_t<set_value_t, child_signatures, room_for, one_or_none> kept_;
    connect_result_t<Child, child_receiver> child_;
    scratch_space<bulk_scratch_size> space_;
};

template <class Backend, class Bulk>
struct [[nodiscard]] parallel_bulk_sender {
    using sender_concept = sender_tag;
    using child_type = decltype(Bulk::child);

    Backend backend;
    Bulk bulk;

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        return kit::merge_t<member_signatures_t<Bulk, Env...>, backend_failures_t<Backend>>{};
    }

    template <receiver Receiver>
    parallel_bulk_operation<Backend, Bulk, child_type, Receiver> connect(Receiver receiver) && noexcept(
        nothrow_data_for<typename Bulk::data_type, Receiver> &&
        kit::nothrow_connectable<
            child_type, kit::reporting_receiver<parallel_bulk_operation<Backend, Bulk, child_type, Receiver>,
                                                kit::last_child_env_t<Receiver>>>) {
        return {std::move(backend), bulk, receiver};
    }

    env_of_t<const Bulk&> get_env() const noexcept { return bulk.get_env(); }
};

template <class Sender>
concept spreadable = among<tag_of_t<Sender>, bulk_chunked_t, bulk_unchunked_t>;

/// The scheduler on which the bulk runs has a backend of its own, as parallel_scheduler has.
template <class Sender, class Env>
concept on_own_backend = requires(Sender& sender, const Env& env, const bulk_request& request) {
    get_completion_scheduler<set_value_t>(get_env(sender.child), env).start_bulk(request);
};

struct parallel_domain : default_domain {
    /// This hides that of the base, so that it is plain that there is none.
    static void apply_sender() = delete;

    template <spreadable Sender, class Env>
        requires on_own_backend<Sender, Env>
    static auto transform_sender(set_value_t /*pass*/, Sender&& sender,
                                 const Env& env) noexcept(kit::nothrow_storable<Sender>) {
        auto backend = get_completion_scheduler<set_value_t>(get_env(sender.child), env);
        return parallel_bulk_sender<decltype(backend), std::remove_cvref_t<Sender>>{
            std::move(backend), std::forward<Sender>(sender)};
    }

    // The values arrive on one of a pool's workers, which knows its pool even where the types do not.
    template <spreadable Sender, class Env>
        requires(!on_own_backend<Sender, Env>) &&
                parallel<std::tuple_element_t<0, typename std::remove_cvref_t<Sender>::data_type>>
    static parallel_bulk_sender<current_pool, std::remove_cvref_t<Sender>> transform_sender(
        set_value_t /*pass*/, Sender&& sender, const Env& /*env*/) noexcept(kit::nothrow_storable<Sender>) {
        return {{}, std::forward<Sender>(sender)};
    }
};

}  // namespace ex::detail
