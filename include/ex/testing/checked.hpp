// checked holds a sender to the contract while it runs, and names the rule that it breaks.
//
//     context.run(ex::checked(my_sender{}));
//
// Inside test_context::run or explore, a violation is thrown from there as contract_violation. Anywhere
// else it ends the program. The faulty completion never reaches the receiver.
#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

#include <ex/core/connect.hpp>
#include <ex/inspect/names.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/attributes.hpp>
#include <ex/kit/child_env.hpp>
#include <ex/kit/child_receiver.hpp>
#include <ex/kit/first_failure.hpp>
#include <ex/kit/sender_base.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>
#include <ex/stop/stop_relay.hpp>
#include <ex/testing/violation.hpp>

namespace ex {

struct checked_t;

namespace detail {

/// Where one operation is in its life.
class life_cycle {
public:
    explicit life_cycle(const char* spelling) noexcept : spelling_(spelling) {}

    [[nodiscard]] bool may_start() noexcept {
        return advance(phase::connected) == phase::connected ||
               broke("exactly one start", "it was started twice");
    }

    [[nodiscard]] bool may_complete() noexcept {
        const phase before = advance(phase::running);
        if (before == phase::connected)
            return broke("no completion before start", "it completed before it was started");
        return before == phase::running || broke("exactly one completion", "it completed twice");
    }

    void destroyed() noexcept {
        if (phase_.exchange(phase::over) == phase::running) {
            broke("no destruction while running", "it was destroyed before it completed");
        }
    }

    bool broke(const char* rule, const std::string& how) const noexcept {
        violation_trap::report("checked(" + detail::sender_name(spelling_) + ") broke the rule \"" + rule +
                               "\": " + how);
        return false;
    }

private:
    enum class phase { connected, running, over };

    /// Moves on if it is at `from`, and returns where it was.
    phase advance(phase from) noexcept {
        phase_.compare_exchange_strong(from, from == phase::connected ? phase::running : phase::over);
        return from;
    }

    const char* spelling_;
    std::atomic<phase> phase_{phase::connected};
};

/// A declared value may be sent as an lvalue to copy from, but not as some other type that converts.
template <class Declared, class Sent>
concept sent_as_declared = decays_to<Sent, std::remove_cvref_t<Declared>> &&
                           (std::is_same_v<Declared&&, Sent&&> || std::is_convertible_v<Sent, Declared>);

template <class Declared, class Sent>
inline constexpr bool fits_signature = false;
template <class Channel, class... Declared, class... Sent>
    requires(sizeof...(Declared) == sizeof...(Sent))
inline constexpr bool fits_signature<Channel(Declared...), Channel(Sent...)> =
    (sent_as_declared<Declared, Sent> && ...);

template <class Set, class Sent>
inline constexpr bool is_declared = false;
template <class... Signatures, class Sent>
inline constexpr bool is_declared<completion_signatures<Signatures...>, Sent> =
    (fits_signature<Signatures, Sent> || ...);

template <class Child, class Receiver>
class checked_operation {
    using child_env = env<copied_prop<get_stop_token_t, inplace_stop_token>, kit::last_child_env_t<Receiver>>;

    /// On the heap, and kept until start() returns. So a second completion finds a state to report from,
    /// even if the first one had the operation freed.
    struct state {
        using child_receiver = kit::reporting_receiver<state, child_env>;

        explicit state(Receiver& target) noexcept : receiver(&target) {}

        child_env env_for_child() const noexcept { return {{stop.token()}, kit::last_child_env(*receiver)}; }

        template <class Channel, class... Args>
        void child_completed([[maybe_unused]] Channel pass_on, [[maybe_unused]] Args&&... args) noexcept {
            if (!life.may_complete()) return;
            stop.detach();
            if constexpr (!is_declared<kit::signatures_t<Child, child_env>, Channel(Args && ...)>) {
                const std::string sent = detail::completion_text(static_cast<Channel (*)(Args...)>(nullptr));
                life.broke("no undeclared completion", "it sent " + sent + ", which is not declared");
            } else if (stop.has_callbacks()) {
                life.broke("no stop callback left behind", "one was still registered when it completed");
            } else {
                pass_on(std::move(*receiver), std::forward<Args>(args)...);
            }
        }

        Receiver* receiver;
        life_cycle life{detail::spelling_of<std::remove_cvref_t<Child>>()};
        kit::stop_relay<receiver_token_t<Receiver>> stop;
        kit::slot<connect_result_t<Child, child_receiver>> child;
    };

public:
    using operation_state_concept = operation_state_tag;

    checked_operation(Child&& child, Receiver& receiver)
        : receiver_(std::move(receiver)), state_(std::make_shared<state>(receiver_)) {
        state_->child.emplace_from([&] {
            return ex::connect(std::forward<Child>(child), typename state::child_receiver{state_.get()});
        });
    }
    checked_operation(checked_operation&&) = delete;

    ~checked_operation() {
        state_->life.destroyed();
        state_->child.reset();
    }

    void start() & noexcept {
        const std::shared_ptr<state> kept = state_;
        if (!kept->life.may_start()) return;
        kept->stop.attach(detail::receiver_token(receiver_));
        ex::start(*kept->child);
    }

private:
    Receiver receiver_;
    std::shared_ptr<state> state_;
};

template <class Child>
struct [[nodiscard]] checked_sender
    : kit::adaptor_sender<checked_sender<Child>, checked_t, kit::no_data, Child> {
    using checked_sender::adaptor_sender::connect;

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        return kit::signatures_t<kit::like_t<Self, Child>, kit::stoppable_env_t<Env>...>{};
    }

    template <class Self, class Receiver>
    static checked_operation<kit::like_t<Self, Child>, Receiver> connect(Self&& self, Receiver receiver) {
        return {kit::forward_like<Self>(self.child), receiver};
    }
};

}  // namespace detail

/// `checked(sender)` completes as the sender does, and enforces: exactly one completion, none before start,
/// none that was not declared, no destruction while running, no stop callback left behind. The sender always
/// sees a stop token that can stop. Connecting allocates. Beyond the standard.
struct checked_t : detail::wrapping_adaptor<checked_t, detail::checked_sender> {};
inline constexpr checked_t checked{};

}  // namespace ex
