// Waiting for something scarce: a channel's item, room for one, or a semaphore's permit.
//
// Whoever makes it available serves the first waiter there and then, under the owner's lock: the item or the
// permit goes straight into the waiter's operation. Waking the waiter comes afterwards and changes nothing.
// So a hand-over happens once, no latecomer gets ahead, and a call that is cancelled has had no effect.
#pragma once

#include <mutex>

#include <ex/detail/config.hpp>
#include <ex/detail/intrusive_list.hpp>
#include <ex/detail/job.hpp>
#include <ex/kit/claim.hpp>

namespace ex::kit {

class served_waiters;

/// One call, as the owner of the line sees it.
struct waiter {
    /// Ask before the call takes effect. If another child of its when_any has the claim, it must not. It is
    /// then over for now, and may be attempted again later.
    [[nodiscard]] EX_INLINE bool try_claim() noexcept {
        lacks_claim = !own_claim.take();
        return !lacks_claim;
    }

    /// Called under the lock when the call has been cancelled, and has left its line. A call that can hold up
    /// others which could be served has its own version, which serves those.
    static void after_leaving(served_waiters& /*others*/) noexcept {}

    detail::claim own_claim;
    bool lacks_claim = false;
    bool is_stopped = false;

    detail::job* wake_up = nullptr;
    waiter* next = nullptr;
    waiter* previous = nullptr;
};

/// The calls that are waiting, with `empty()`, `front()` and `pop_front()`. The owner's lock guards it.
using waiting_line = detail::intrusive_list<waiter>;

/// Waiters that have been served. They are woken after the lock is released, when its owner may be gone.
class served_waiters {
public:
    void add(const waiter& served) noexcept { jobs_.push_back(served.wake_up); }

    /// Has `chore` run after the lock is released, and before any waiter is woken.
    void run_first(detail::job& chore) noexcept { jobs_.push_front(&chore); }

    /// Takes the first waiter out of a line, as the `Request` that it is, for the caller to serve.
    template <class Request = waiter>
    Request& add_first_of(waiting_line& line) noexcept {
        add(*line.front());
        return static_cast<Request&>(*line.pop_front());
    }

    EX_INLINE void wake() noexcept {
        while (!jobs_.empty()) jobs_.pop_front()->run();
    }

private:
    detail::intrusive_list<detail::job> jobs_;
};

/// Calls `change(served)` under the lock, and then wakes the waiters that it has added to `served`.
template <class Lock, class Change>
EX_INLINE void change_and_wake(Lock& lock, Change change) noexcept {
    served_waiters served;
    {
        const std::lock_guard guard(lock);
        change(served);
    }
    served.wake();
}

}  // namespace ex::kit
