// Running a sender under the strictest receiver that the contract allows.
#pragma once

#include <ex/execution.hpp>

#include <condition_variable>
#include <cstring>
#include <functional>
#include <mutex>
#include <new>
#include <string>
#include <thread>
#include <utility>

#include "support/describe.hpp"
#include "support/signatures.hpp"

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define EX_TEST_SANITIZED 1
#elif defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define EX_TEST_SANITIZED 1
#endif
#endif

namespace test {

#ifdef EX_TEST_SANITIZED
inline constexpr bool sanitized = true;
#else
inline constexpr bool sanitized = false;
#endif

enum class channel { value, error, stopped };

/// The name of the `manual_context` that this thread is running, or "".
inline thread_local const char* current_place = "";

class operation;

/// Takes the completions in `Signatures`, and does not compile with any other.
template <class Env, class Signatures>
struct recorder {
    using receiver_concept = ex::receiver_tag;

    template <class... Values>
    void set_value(Values&&... values) && noexcept {
        static_assert(declares<Signatures, ex::set_value_t(Values && ...)>, "this value is not declared");
        record(channel::value, "value", values...);
    }
    template <class Error>
    void set_error(Error&& error) && noexcept {
        static_assert(declares<Signatures, ex::set_error_t(Error&&)>, "this error is not declared");
        // Taken over, as a real receiver does: ThreadSanitizer misreads an exception that two threads share.
        const unobserved own;
        std::string text = "error" + test::describe_all(error);
        if constexpr (std::is_same_v<Error, std::exception_ptr>) error = nullptr;
        finish(channel::error, std::move(text));
    }
    void set_stopped() && noexcept {
        static_assert(declares<Signatures, ex::set_stopped_t()>, "stopped is not declared");
        const unobserved own;
        finish(channel::stopped, "stopped");
    }
    Env get_env() const noexcept { return env; }

    template <class... Values>
    void record(channel how, const char* name, const Values&... values) noexcept {
        const unobserved own;
        finish(how, name + test::describe_all(values...));
    }
    void finish(channel how, std::string text) noexcept;

    operation* owner;
    Env env;
};

/// A connected sender. Its operation state is destroyed inside the completion, and its memory is freed
/// under a sanitizer, or else overwritten and checked later. A second completion, one before `start`,
/// or none at all ends the program.
class operation {
public:
    struct start_now {};

    template <class Sender, class Env = ex::env<>>
    explicit operation(Sender&& sender, Env env = {}) {
        using receiver = recorder<Env, ex::completion_signatures_of_t<Sender, Env>>;
        using state = ex::connect_result_t<Sender, receiver>;
        static_assert(alignof(state) <= static_cast<std::size_t>(alignment));
        memory_.allocate(sizeof(state));
        ::new (memory_.bytes)
            state(ex::connect(std::forward<Sender>(sender), receiver{this, std::move(env)}));
        start_ = &start_state<state>;
        destroy_ = &destroy_state<state>;
    }

    template <class Sender, class Env>
    operation(start_now, Sender&& sender, Env env) : operation(std::forward<Sender>(sender), std::move(env)) {
        start();
    }

    operation(operation&&) = delete;

    ~operation() {
        if (!started_) {
            destroy_(memory_.bytes);
        } else if (!done()) {
            broken("a started operation never completed");
        } else if (!memory_.untouched()) {
            broken("an operation state was written to after its completion");
        }
    }

    void start() noexcept {
        started_ = true;
        start_(memory_.bytes);
    }

    bool done() const {
        const std::lock_guard lock{mutex_};
        return done_;
    }

    /// `value(1, 2)`, `error(7)`, `error(thrown what)`, `stopped`, or `pending`.
    std::string result() const {
        const unobserved own;
        const std::lock_guard lock{mutex_};
        return done_ ? text_ : "pending";
    }

    /// Blocks until the completion, and returns the result.
    std::string wait() const {
        const unobserved own;
        std::unique_lock lock{mutex_};
        completed_.wait(lock, [this] { return done_; });
        return text_;
    }

    // These three describe the completion, once there has been one.
    channel how() const { return how_; }
    std::string place() const { return place_; }
    std::thread::id thread() const { return thread_; }

    void complete(channel how, std::string text) noexcept {
        if (!started_) broken("an operation completed before start");
        if (claimed_.exchange(true, std::memory_order_relaxed)) broken("an operation completed twice");
        if (on_completion) on_completion();
        destroy_(memory_.bytes);
        memory_.retire();
        const std::lock_guard lock{mutex_};
        how_ = how;
        text_ = std::move(text);
        place_ = current_place;
        thread_ = std::this_thread::get_id();
        done_ = true;
        completed_.notify_all();
    }

    /// Called inside the completion, while the operation state is still there.
    std::function<void()> on_completion;

private:
    static constexpr std::align_val_t alignment{256};

    template <class State>
    static void start_state(void* bytes) noexcept {
        ex::start(*static_cast<State*>(bytes));
    }
    template <class State>
    static void destroy_state(void* bytes) noexcept {
        static_cast<State*>(bytes)->~State();
    }

    struct memory {
        static constexpr unsigned char poison = 0xA5;

        memory() = default;
        memory(memory&&) = delete;
        ~memory() { ::operator delete(bytes, alignment); }

        void allocate(std::size_t wanted) {
            const unobserved own;
            bytes = static_cast<unsigned char*>(::operator new(wanted, alignment));
            size = wanted;
        }
        void retire() noexcept {
            std::memset(bytes, poison, size);
            if (!sanitized) return;
            ::operator delete(std::exchange(bytes, nullptr), alignment);
            size = 0;
        }
        bool untouched() const noexcept {
            return size == 0 || (bytes[0] == poison && std::memcmp(bytes, bytes + 1, size - 1) == 0);
        }

        unsigned char* bytes = nullptr;
        std::size_t size = 0;
    };

    memory memory_;
    void (*start_)(void*) noexcept = nullptr;
    void (*destroy_)(void*) noexcept = nullptr;
    bool started_ = false;
    std::atomic<bool> claimed_{false};

    mutable std::mutex mutex_;
    mutable std::condition_variable completed_;
    bool done_ = false;
    channel how_ = channel::value;
    std::string text_;
    const char* place_ = "";
    std::thread::id thread_;
};

template <class Env, class Signatures>
void recorder<Env, Signatures>::finish(channel how, std::string text) noexcept {
    owner->complete(how, std::move(text));
}

/// Connects and starts.
template <class Sender, class Env = ex::env<>>
operation start(Sender&& sender, Env env = {}) {
    return {operation::start_now{}, std::forward<Sender>(sender), std::move(env)};
}

/// Connects, starts, waits, and returns the result as text.
template <class Sender, class Env = ex::env<>>
std::string run(Sender&& sender, Env env = {}) {
    operation op{std::forward<Sender>(sender), std::move(env)};
    op.start();
    return op.wait();
}

/// Whether connecting the sender cannot throw.
template <class Sender, class Env = ex::env<>>
inline constexpr bool connects_without_throwing =
    std::is_nothrow_invocable_v<ex::connect_t, Sender,
                                recorder<Env, ex::completion_signatures_of_t<Sender, Env>>>;

}  // namespace test
