// Waiting for something scarce: a channel's item, room for one, or a semaphore's permit.
//
// A waiter whose turn has come is only promised the thing. It goes back to its own scheduler, looks at its
// stop token, and then either takes the thing or leaves it to the next in line. So a cancelled call has no
// effect, no latecomer can jump the line, and whoever wakes a waiter does not run its work.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <ex/control/way_home.hpp>
#include <ex/detail/intrusive_list.hpp>
#include <ex/detail/spin_lock.hpp>
#include <ex/stop/stop_relay.hpp>

namespace ex::detail {

struct waiter : job {
    using job::job;
    enum : unsigned char { away, in_line, promised } status = away;
};

/// Waiters whose turn has come. They are woken after the lock is released, when its owner may be gone.
struct woken_waiters : intrusive_list<job> {
    void wake() noexcept {
        while (job* next = pop_front()) next->run();
    }
};

struct waiting_line : intrusive_list<job> {
    std::size_t promises = 0;  ///< made, and not yet taken up or given back

    void promise_first(woken_waiters& woken) noexcept {
        static_cast<waiter*>(front())->status = waiter::promised;
        ++promises;
        woken.push_back(pop_front());
    }

    [[nodiscard]] bool is_in_use() const noexcept { return !empty() || promises != 0; }
};

/// A `Request` has an `owner`, with a `lock` and a `serve(woken)` that makes all the promises it can; the
/// `line()` to wait in; `attempt()`, which is true if it is done; and `send_to(receiver)`. It is a reference
/// if someone else keeps the request and has made the first attempt.
template <class Request, class Receiver>
class waiting_operation : waiter {
public:
    using operation_state_concept = operation_state_tag;

    template <class Source>
    waiting_operation(Source&& request, Receiver& receiver)
        : waiter(&go_home),
          request_(static_cast<Source&&>(request)),
          receiver_(static_cast<Receiver&&>(receiver)) {}

    void start() & noexcept {
        // Most calls need not wait, and those need no stop callback.
        if (!std::is_reference_v<Request> && take_turn(false)) return;
        listener_.emplace(detail::receiver_token(receiver_), cancel{this});
        take_turn(true);
    }

private:
    /// Completes the operation, or else joins the line if it may. True if it has completed.
    bool take_turn(bool may_wait) noexcept {
        auto& owner = *request_.owner;
        woken_waiters woken;
        owner.lock.lock();
        const bool was_promised = status == promised;
        if (was_promised) --request_.line().promises;
        status = away;
        const bool stopped = detail::receiver_token(receiver_).stop_requested();
        const bool done = stopped || request_.attempt();
        if (!done && may_wait) join_line(was_promised);
        owner.serve(woken);
        owner.lock.unlock();

        if (done && may_wait) listener_.reset();
        if (!woken.empty()) woken.wake();
        if (stopped) {
            ex::set_stopped(std::move(receiver_));
        } else if (done) {
            request_.send_to(receiver_);
        }
        return done;
    }

    void join_line(bool at_the_front) noexcept {
        status = in_line;
        execute = &go_home;
        at_the_front ? request_.line().push_front(this) : request_.line().push_back(this);
    }

    static void go_home(job* base) noexcept {
        auto& self = *static_cast<waiting_operation*>(base);
        self.execute = [](job* arrived) noexcept {
            static_cast<waiting_operation*>(arrived)->take_turn(true);
        };
        self.home_.post(self.receiver_, self);
    }

    /// A waiter that is not in the line is on its way to take_turn(), and sees the request there.
    struct cancel {
        waiting_operation* self;

        void operator()() const noexcept {
            self->request_.owner->lock.lock();
            const bool waits = self->status == in_line;
            if (waits) {
                self->request_.line().remove(self);
                self->status = away;
            }
            self->request_.owner->lock.unlock();
            if (waits) go_home(self);
        }
    };

    Request request_;
    Receiver receiver_;
    stop_listener<receiver_token_t<Receiver>, cancel> listener_;
    way_home<Receiver> home_;
};

}  // namespace ex::detail
