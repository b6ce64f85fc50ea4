// The rows that are not streams of another's items.
#include <chrono>
#include <mutex>
#include <optional>

#include "laws/crossing.hpp"

laws::work laws::endless() { return ex::until_stopped(); }

namespace {
namespace waiting_rows {

using namespace laws;
using namespace std::chrono_literals;

struct channel_next : fed_source {
    work call() override { return items.next() | ex::then(number_of{}); }
};

struct channel_send : source {
    channel_send() { (void)full.try_send(0); }
    work call() override { return full.send(0) | ex::then(no_number{}); }
    void feed() override { (void)full.try_next(); }

    ex::channel<int> full{1};
};

struct broadcast_next : source {
    work call() override { return mine.next() | ex::then(number_of{}); }
    void feed() override { (void)news.try_send(++fed); }

    ex::broadcast<int> news{4};
    ex::broadcast<int>::subscription mine = news.subscribe();
    int fed = 0;
};

struct broadcast_send : source {
    broadcast_send() { (void)news.try_send(0); }
    work call() override { return news.send(0) | ex::then(no_number{}); }
    void feed() override { (void)slowest.try_next(); }

    ex::broadcast<int> news{1};
    ex::broadcast<int>::subscription slowest = news.subscribe();
};

/// The guard is only lent to the step, so a lock that is not given back shows as a hang.
struct mutex_lock : source {
    work call() override { return lock.lock() | ex::then(no_number{}); }
    void feed() override { held.unlock(); }

    ex::mutex lock;
    ex::mutex::guard held = lock.try_lock();
};

struct semaphore_acquire : source {
    work call() override { return single.acquire() | ex::then(no_number{}); }
    work call_in_vain() override { return empty.acquire() | ex::then(no_number{}); }

    ex::semaphore single{1};
    ex::semaphore empty{0};
};

struct shared_mutex_lock : source {
    work call() override { return lock.lock() | ex::then(no_number{}); }
    void feed() override { held.unlock(); }

    ex::shared_mutex lock;
    ex::shared_mutex::guard held = lock.try_lock_shared();
};

struct shared_mutex_read : source {
    work call() override { return lock.lock_shared() | ex::then(no_number{}); }
    void feed() override { held.unlock(); }

    ex::shared_mutex lock;
    ex::shared_mutex::guard held = lock.try_lock();
};

/// A oneshot has only one value, so the call after that goes to another.
struct oneshot_wait : source {
    work call() override {
        return (is_first_taken ? second : first).answer |
               ex::then([this](int item) { return is_first_taken = true, item; });
    }
    void feed() override { (void)(first.reply.send(1) || second.reply.send(2)); }

    ex::oneshot<int> first, second;
    bool is_first_taken = false;
};

struct watch_next : source {
    watch_next() { ex::sync_wait(changes.next()); }
    work call() override { return changes.next() | ex::then(number_of{}); }
    void feed() override { level.set(level.get() + 1); }

    ex::watch<int> level;
    ex::watch<int>::subscription changes = level.subscribe();
};

struct event_wait : source {
    work call() override { return ready.wait() | ex::then(no_number{}); }
    void feed() override { ready.set(); }

    ex::event ready;
};

struct scope_wait : source {
    ~scope_wait() override {
        busy.reset();
        ex::sync_wait(scope.join());
    }
    work call() override { return scope.wait() | ex::then(no_number{}); }
    void feed() override { busy.reset(); }

    ex::simple_counting_scope scope;
    std::optional<decltype(scope.get_token().try_associate())> busy = scope.get_token().try_associate();
};

struct rate_limiter_acquire : source {
    static work second_turn(ex::rate_limiter& limiter) {
        return limiter.acquire() | ex::let_value([&limiter] { return limiter.acquire(); }) |
               ex::then(no_number{});
    }
    work call() override { return second_turn(fast); }
    work call_in_vain() override { return second_turn(slow); }

    ex::rate_limiter fast{1, 50us};
    ex::rate_limiter slow{1, 24h};
};

struct sleeping : source {
    work call() override { return ex::sleep_for(20us) | ex::then(no_number{}); }
    work call_in_vain() override { return ex::sleep_for(24h) | ex::then(no_number{}); }
};

struct sleeping_until : source {
    using time_point = std::chrono::steady_clock::time_point;
    work call() override { return ex::sleep_until(time_point()) | ex::then(no_number{}); }
    work call_in_vain() override { return ex::sleep_until(time_point::max()) | ex::then(no_number{}); }
};

struct sharing : fed_source {
    work call() override { return first | ex::then(no_number{}); }

    ex::shared_task<int> first = ex::share(work(items.next() | ex::then(number_of{})));
};

struct blocking_call : source {
    work call() override { return ex::blocking(no_number{}); }
    work call_in_vain() override { return endless(); }
};

struct calling_back : source {
    work call() override {
        return ex::from_callback<int>([this](const ex::callback<int>& done) {
            const std::lock_guard guard(lock);
            is_fed ? done(unnumbered) : void(waiting = done);
            return [] { return true; };
        });
    }

    void feed() override {
        std::unique_lock guard(lock);
        is_fed = true;
        const auto done = std::exchange(waiting, {});
        guard.unlock();
        if (done) (*done)(unnumbered);
    }

    std::mutex lock;
    bool is_fed = false;
    std::optional<ex::callback<int>> waiting;
};

/// Dropping a future, or stopping its wait, stops its work, so each call has new work.
struct future_result : source {
    explicit future_result(ex::nursery given) : scope(given) {}
    work call() override { return scope.spawn_future(ready.wait()) | ex::affine | ex::then(no_number{}); }
    void feed() override { ready.set(); }

    ex::nursery scope;
    ex::event ready;
};

const listed<row> rows{
    {"channel_next", selects, make<channel_next>},
    {"channel_send", selects, make<channel_send>},
    {"broadcast_next", selects, make<broadcast_next>},
    {"broadcast_send", selects, make<broadcast_send>},
    {"mutex_lock", selects, make<mutex_lock>},
    {"semaphore_acquire", selects, make<semaphore_acquire>},
    {"shared_mutex_lock", selects, make<shared_mutex_lock>},
    {"shared_mutex_read", selects | serves_many, make<shared_mutex_read>},
    {"oneshot_wait", selects, make<oneshot_wait>},
    {"watch_next", selects, make<watch_next>},
    {"event_wait", selects | serves_many, make<event_wait>},
    {"scope_wait", serves_many, make<scope_wait>},
    {"rate_limiter_acquire", selects | serves_many, make<rate_limiter_acquire>},
    {"sleep_for", selects, make<sleeping>},
    {"sleep_until", selects, make<sleeping_until>},
    {"share", selects | may_be_cut | serves_many, make<sharing>},
    {"spawn_future", none, make<future_result>},
    {"blocking", none, make<blocking_call>},
    {"from_callback", none, make<calling_back>},
};

}  // namespace waiting_rows
}  // namespace
