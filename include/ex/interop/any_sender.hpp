// any_sender hides the type of a sender, so that a function can return one of several, or recurse.
//
//     using number = ex::any_sender<ex::set_value_t(int), ex::set_error_t(std::exception_ptr),
//                                   ex::set_stopped_t()>;
//     number lookup(key k) {
//         if (cache.contains(k)) return ex::just(cache[k]);
//         return fetch(k) | ex::timeout(1s);
//     }
//
// The sender inside sees the receiver's stop token, schedulers and clock. Starting and completing go through
// the trampoline, so recursion of any depth takes no stack.
#pragma once

#include <cstddef>
#include <exception>
#include <type_traits>
#include <utility>

#include <ex/contexts/erased/erased_env.hpp>
#include <ex/core/connect.hpp>
#include <ex/coroutines/yield_queue.hpp>
#include <ex/detail/small_buffer.hpp>
#include <ex/detail/trampoline.hpp>
#include <ex/interop/any_sender_types.hpp>
#include <ex/kit/child_receiver.hpp>
#include <ex/kit/consumer.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/stored_completion.hpp>
#include <ex/kit/user_code.hpp>

namespace ex {
namespace detail {

inline constexpr std::size_t any_sender_size = 64;
inline constexpr std::size_t any_operation_size = 256;

/// The operation of the sender inside. Running the job starts it.
struct hidden_operation : kit::job {
    hidden_operation(function* start, function* to_destroy) noexcept : kit::job(start), destroy(to_destroy) {}
    function* destroy;
};

struct any_sender_env : erased_env {
    using erased_env::query;
    claim query(get_claim_t /*ask*/) const noexcept { return own_claim; }
    yield_queue* query(get_yield_queue_t /*ask*/) const noexcept { return yields; }

    claim own_claim;
    yield_queue* yields;
};

/// What the sender inside knows of any_sender's operation. Running the job delivers the result.
template <class... Signatures>
class any_sender_state : protected kit::job {
public:
    using child_receiver = kit::reporting_receiver<any_sender_state, any_sender_env>;

    any_sender_env env_for_child() const noexcept { return {{&around_, token_}, claim_, yields_}; }

    template <class Channel, class... Args>
    void child_completed(Channel /*channel*/, Args&&... args) noexcept {
        using declared = declared_as_t<Channel(Args...), Signatures...>;
        if constexpr (std::is_void_v<declared>) {
            keep(static_cast<exception_signature*>(nullptr),
                 detail::exception_to_send(std::forward<Args>(args))...);
        } else if constexpr (!among<exception_signature, Signatures...>) {
            keep(static_cast<declared*>(nullptr), std::forward<Args>(args)...);
        } else if (std::exception_ptr error = kit::catch_exception(
                       [&] { keep(static_cast<declared*>(nullptr), std::forward<Args>(args)...); })) {
            keep(static_cast<exception_signature*>(nullptr), std::move(error));
        }
    }

    scratch_space<any_operation_size> space;

protected:
    template <class Env>
    any_sender_state(function* deliver, const Env& env)
        : kit::job(deliver),
          around_(env),
          claim_(detail::claim_in(env)),
          yields_(detail::yield_queue_in(env)) {}
    ~any_sender_state() { destroy_child(); }

    void destroy_child() noexcept {
        if (hidden_operation* child = std::exchange(child_, nullptr)) child->destroy(child);
    }

    erased_surroundings around_;
    claim claim_;
    yield_queue* yields_;
    inplace_stop_token token_;
    hidden_operation* child_ = nullptr;
    kit::one_of<completion_record<Signatures>...> result_;

private:
    /// An lvalue is copied if a value of its type was declared.
    template <class Channel, class... Declared, class... Args>
    void keep(Channel (*signature)(Declared...), Args&&... args) {
        keep_as(signature,
                static_cast<std::conditional_t<std::is_convertible_v<Args, Declared&&>, Args&&, Declared>>(
                    static_cast<Args&&>(args))...);
    }

    template <class Channel, class... Declared>
    void keep_as(Channel (* /*signature*/)(Declared...), std::type_identity_t<Declared>&&... args) {
        result_.emplace_from(
            [&] { return completion_record<Channel(Declared...)>{{{static_cast<Declared&&>(args)}...}}; });
        if constexpr ((std::is_reference_v<Declared> || ...)) {
            run();  // at once, while what is referred to is still there
        } else {
            destroy_child();  // now, or a long chain of them would be destroyed by recursion
            trampoline::run(*this);
        }
    }
};

template <class State>
struct hidden_sender {
    virtual hidden_operation* connect(State& state) = 0;
    virtual hidden_sender* move_to(scratch_space<any_sender_size>& space) noexcept = 0;
    virtual void destroy() noexcept = 0;

protected:
    ~hidden_sender() = default;
};

template <class State, class Sender>
struct hidden_operation_of : hidden_operation {
    static constexpr bool fits() noexcept { return detail::fits_in<hidden_operation_of>(any_operation_size); }

    hidden_operation_of(Sender& sender, State& state)
        : hidden_operation(&begin,
                           [](kit::job* self) noexcept {
                               detail::destroy_made(static_cast<hidden_operation_of*>(self),
                                                    default_allocator(), fits());
                           }),
          inner(ex::connect(std::move(sender), typename State::child_receiver{&state})) {}

    EX_NAMES_A_TYPE static void begin(kit::job* base) noexcept {
        auto& self = *static_cast<hidden_operation_of*>(base);
        ex::start(self.inner);
    }

    connect_result_t<Sender, typename State::child_receiver> inner;
};

template <class State, class Sender>
struct hidden_sender_of final : hidden_sender<State> {
    static constexpr bool fits() noexcept {
        return kit::nothrow_storable<Sender> && detail::fits_in<hidden_sender_of>(any_sender_size);
    }

    template <class Source>
    static hidden_sender_of* make(scratch_space<any_sender_size>& space, Source&& source) {
        return detail::make_in<hidden_sender_of>(fits() ? space.bytes : nullptr, default_allocator(),
                                                 std::in_place, std::forward<Source>(source));
    }

    template <class Source>
    hidden_sender_of(std::in_place_t /*tag*/, Source&& source) : sender(std::forward<Source>(source)) {}

    hidden_operation* connect(State& state) override {
        using operation = hidden_operation_of<State, Sender>;
        return detail::make_in<operation>(operation::fits() ? state.space.bytes : nullptr,
                                          default_allocator(), sender, state);
    }

    hidden_sender<State>* move_to([[maybe_unused]] scratch_space<any_sender_size>& space) noexcept override {
        if constexpr (fits()) {
            const rollback and_then([this] { destroy(); });
            return make(space, std::move(sender));
        } else {
            return this;
        }
    }

    void destroy() noexcept override { detail::destroy_made(this, default_allocator(), fits()); }

    Sender sender;
};

template <class Receiver>
struct any_sender_outside {
    Receiver receiver;
    stop_token_adapter<receiver_token_t<Receiver>> stop{};
};

// The receiver is in the first base, because the child in the second may use it until it is destroyed.
template <class State, class Receiver>
class any_sender_operation : any_sender_outside<Receiver>, State {
public:
    using operation_state_concept = operation_state_tag;

    any_sender_operation(hidden_sender<State>& sender, Receiver& target)
        : any_sender_outside<Receiver>{std::move(target)}, State(&deliver, ex::get_env(this->receiver)) {
        this->token_ = this->stop.token(detail::receiver_token(this->receiver));
        this->child_ = sender.connect(*this);
    }

    void start() & noexcept {
        this->stop.attach(detail::receiver_token(this->receiver));
        trampoline::run(*this->child_);
    }

private:
    EX_NAMES_A_TYPE static void deliver(kit::job* base) noexcept {
        auto& self = *static_cast<any_sender_operation*>(base);
        self.stop.detach();
        self.result_.visit([&self](auto& result) { result.send_to(self.receiver, result.indices); });
    }
};

}  // namespace detail

/// Holds any sender whose completions are among `Signatures`, or convert to them. If std::exception_ptr is a
/// declared error, other errors become that. It is move-only. A sender of up to 56 bytes and an operation of
/// up to 224 are stored in place, and larger ones are allocated. Beyond the standard.
template <class... Signatures>
class [[nodiscard]] any_sender : public detail::with_value_tuple<ex::completion_signatures<Signatures...>> {
    using state = detail::any_sender_state<Signatures...>;
    template <class Sender>
    using verdict = detail::any_sender_verdict_t<any_sender, Sender, detail::any_sender_env, Signatures...>;

public:
    using sender_concept = sender_tag;
    using completion_signatures = ex::completion_signatures<Signatures...>;

    template <detail::other_sender<any_sender> Sender>
        requires(!kit::is_mistake<verdict<Sender>>)
    any_sender(Sender&& sender)  // NOLINT: implicit, so that a function can return any sender
        : inside_(detail::hidden_sender_of<state, std::decay_t<Sender>>::make(space_,
                                                                              std::forward<Sender>(sender))) {
        using inner = kit::connect_verdict_t<std::decay_t<Sender>, typename state::child_receiver>;
        if constexpr (kit::is_mistake<inner>) detail::report<inner>();
    }

    template <detail::other_sender<any_sender> Sender, class Why = verdict<Sender>>
        requires kit::is_mistake<Why>
    any_sender(Sender&& sender) = delete;  // NOLINT

    any_sender(any_sender&& other) noexcept { take(other); }

    any_sender& operator=(any_sender other) noexcept {
        if (inside_ != nullptr) std::exchange(inside_, nullptr)->destroy();
        take(other);
        return *this;
    }

    ~any_sender() {
        if (inside_ != nullptr) inside_->destroy();
    }

    template <receiver Receiver>
    detail::any_sender_operation<state, Receiver> connect(Receiver receiver) && {
        if (inside_ == nullptr)
            kit::terminate_because("an any_sender was connected after it had been moved from");
        return {*inside_, receiver};
    }

private:
    void take(any_sender& other) noexcept {
        if (other.inside_ != nullptr) inside_ = std::exchange(other.inside_, nullptr)->move_to(space_);
    }

    detail::scratch_space<detail::any_sender_size> space_;
    detail::hidden_sender<state>* inside_ = nullptr;
};

template <class... Others>
    requires(!(detail::is_completion_signature<Others> && ...))
class any_sender<Others...> {
    static_assert(sizeof...(Others) == 0, "any_sender lists completions: any_sender<ex::set_value_t(int)>");

public:
    any_sender(const auto& /*sender*/) {}  // NOLINT: so that no second error follows
};

}  // namespace ex
