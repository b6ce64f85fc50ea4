// Stands in for a C library that looks up names on a thread of its own. It knows nothing of senders.
#pragma once

#include <algorithm>
#include <condition_variable>
#include <list>
#include <mutex>
#include <string>
#include <thread>

enum resolver_status : char { resolver_found, resolver_unknown, resolver_cancelled };

/// Called exactly once for each lookup, on the resolver's thread. `address` is valid only during the call.
using resolver_callback = void(void* user, resolver_status status, const char* address);

/// It knows "localhost", and never answers for "slow" unless that is cancelled.
struct resolver {
    struct lookup {
        long id;
        std::string name;
        resolver_callback* callback;
        void* user;
        bool is_cancelled = false;
    };

    ~resolver() {
        {
            const std::lock_guard guard(mutex);
            is_closing = true;
        }
        changed.notify_one();
        thread.join();
    }

    void serve() {
        const auto is_ready = [](const lookup& one) { return one.is_cancelled || one.name != "slow"; };
        std::unique_lock lock(mutex);
        while (!is_closing) {
            const auto ready = std::find_if(lookups.begin(), lookups.end(), is_ready);
            if (ready == lookups.end()) {
                changed.wait(lock);
            } else {
                const resolver_status answer = ready->name == "localhost" ? resolver_found : resolver_unknown;
                ready->callback(ready->user, ready->is_cancelled ? resolver_cancelled : answer, "127.0.0.1");
                lookups.erase(ready);
            }
        }
    }

    std::recursive_mutex mutex;
    std::condition_variable_any changed;
    std::list<lookup> lookups;
    long last_id = 0;
    bool is_closing = false;
    std::thread thread{[this] { serve(); }};
};

/// Begins a lookup and returns its id. The callback may be called before this returns.
inline long resolver_start(resolver* self, const char* name, resolver_callback* callback,
                           void* user) noexcept {
    const std::lock_guard guard(self->mutex);
    self->lookups.push_back({++self->last_id, name, callback, user});
    self->changed.notify_one();
    return self->last_id;
}

/// Asks for a lookup to end soon. It does nothing if that lookup has ended.
inline void resolver_cancel(resolver* self, long id) noexcept {
    const std::lock_guard guard(self->mutex);
    for (resolver::lookup& one : self->lookups) one.is_cancelled = one.is_cancelled || one.id == id;
    self->changed.notify_one();
}
