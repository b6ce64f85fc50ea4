// The door through which <ex/inspect.hpp> watches operations. Nothing here does anything without it.
//
// An environment's answer to get_observer is the watched operation that the work is part of. Usually the
// answer's type tells connect, at compile time, to have the operation wrapped. A task's body is compiled
// before its receiver is known, so behind a task the answer is a plain pointer, null if nobody watches.
#pragma once

#include <atomic>
#include <type_traits>
#include <utility>

#include <ex/core/get_env.hpp>
#include <ex/core/queries.hpp>
#include <ex/detail/spelling.hpp>
#include <ex/stop/inplace_stop_token.hpp>

namespace ex::detail {

/// How an operation ended. It is abandoned if it was destroyed first.
enum class ending : unsigned char { value, error, stopped, abandoned };

/// What a watched operation is called, and where the user wrote it, if that is known.
struct step_origin {
    const char* spelling;
    source_line where{};
    bool awaited = false;
};

/// A stretch of time in which one thread runs a part of an operation.
class EX_PROCESS_WIDE run_record {
public:
    virtual void end() noexcept = 0;

protected:
    ~run_record() = default;
};

class EX_PROCESS_WIDE observer {
public:
    /// Until the first observer is made, a task need not follow its receivers' chain to find that it has
    /// none. Relaxed is enough: an observer is made before the work that it watches is started.
    [[nodiscard]] static bool any_made() noexcept { return made.load(std::memory_order_relaxed); }

    /// A task inside this operation is about to await. Returns that await's observer, or null for no memory.
    virtual observer* begin_await(const void* task, const step_origin& origin,
                                  inplace_stop_token token) noexcept = 0;

    /// If this is an await of `task`, ends it. Returns the observer that the task had before.
    virtual observer* end_await(const void* task, ending how) noexcept = 0;

    /// The operation has been on this thread, but will complete on another.
    virtual void note_visit() noexcept = 0;

    /// This thread begins to run a part of the operation, called `part`. `task` is its task, if it is one's
    /// body. Returns null if no trace wants to know.
    virtual run_record* begin_run(const char* part, const void* task) noexcept = 0;

    /// This thread is about to queue a part of the operation, which another may run.
    virtual void note_hand_over() noexcept = 0;

    /// Something outside the operation points into it. Even a test that gives up on it must not destroy it.
    virtual void pin() noexcept = 0;

protected:
    observer() noexcept {
        if (!any_made()) made.store(true, std::memory_order_relaxed);
    }
    ~observer() = default;

private:
    static inline std::atomic<bool> made{false};
};

struct get_observer_t : plain_query<get_observer_t> {};

template <class Env>
using observer_of_t = std::remove_cvref_t<decltype(get_observer_t{}(std::declval<Env>()))>;

template <class Env>
concept wraps_operations = requires { typename observer_of_t<Env>::wraps_operations; };

/// Whether an operation may be watched without being wrapped, as one that a task awaits is.
template <class Receiver>
concept is_inside_a_step =
    answers<env_of_t<Receiver>, get_observer_t> && !wraps_operations<env_of_t<Receiver>>;

inline constexpr optional_query<get_observer_t, observer*> observer_in{};

/// The same for a receiver, on a hot path.
template <class Receiver>
EX_INLINE observer* observer_of([[maybe_unused]] const Receiver& receiver) noexcept {
    if constexpr (answers<env_of_t<Receiver>, get_observer_t>) {
        if (observer::any_made()) [[unlikely]]
            return get_observer_t{}(ex::get_env(receiver));
    }
    return nullptr;
}

/// Tells an observer, if there is one, that this thread is busy for it. It may outlast the operation.
class watched_run {
public:
    EX_INLINE watched_run(observer* watcher, const char* part, const void* task = nullptr) noexcept
        : record_(watcher != nullptr ? watcher->begin_run(part, task) : nullptr) {}
    explicit watched_run(run_record* begun) noexcept : record_(begun) {}
    watched_run(watched_run&&) = delete;

    EX_INLINE ~watched_run() {
        if (record_ != nullptr) record_->end();
    }

private:
    run_record* record_;
};

}  // namespace ex::detail
