// A cache that fetches each key once, under a rate limit, for many callers, some of which give up.
//
// It runs in virtual time, so the output is always the same. On a pool the code would be no different.

#include <chrono>
#include <exception>
#include <iostream>
#include <map>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <ex/extras.hpp>
#include <ex/testing.hpp>

namespace {

using namespace std::chrono_literals;

ex::task<> say(std::string news) {
    const auto clock = co_await ex::read_env(ex::get_time_scheduler);
    std::cout << clock.now().time_since_epoch() / 1s << " s: " << news << '\n';
}

/// Stands for a slow service, which has nothing for the key "ghost".
ex::task<std::string> ask_service(std::string key) {
    co_await say("fetching " + key);
    co_await ex::sleep_for(3s);
    if (key == "ghost") throw std::runtime_error("no such key");
    co_return "the value of " + key;
}

class cache {
public:
    /// Fetches run in `scope`, so the cache must outlive that.
    ex::task<std::string> get(ex::nursery scope, std::string key) {
        ex::mutex::guard guard = co_await lock_.lock();
        auto found = entries_.find(key);
        if (found == entries_.end()) {
            found = entries_.emplace(key, ex::share(fetch(key))).first;
            // This waiter never gives up, so the fetch goes on even if every caller does.
            scope.spawn(found->second |
                        ex::let_error([this, key](const std::exception_ptr&) { return forget(key); }));
        }
        const ex::shared_task<std::string> entry = found->second;
        guard.unlock();
        co_return co_await entry;
    }

private:
    ex::task<std::string> fetch(std::string key) {
        co_await limiter_.acquire();
        co_return co_await ask_service(std::move(key));
    }

    /// A failure is not kept, so a later caller tries again.
    ex::task<> forget(std::string key) {
        const ex::mutex::guard guard = co_await lock_.lock();
        entries_.erase(key);
    }

    ex::rate_limiter limiter_{1, 2s};
    ex::mutex lock_;  // guards the entries
    std::map<std::string, ex::shared_task<std::string>> entries_;
};

struct caller {
    std::string name;
    std::string key;
    std::chrono::seconds arrival;
    std::chrono::seconds patience;
};

ex::task<> call(cache& values, ex::nursery scope, const caller& who) {
    co_await ex::sleep_for(who.arrival);
    std::string outcome;
    try {
        outcome = co_await ex::timeout(values.get(scope, who.key), who.patience);
    } catch (const std::exception& error) {
        outcome = error.what();
    }
    co_await say(who.name + ": " + outcome);
}

}  // namespace

int main() {
    const std::vector<caller> callers{
        {"first", "apple", 0s, 1s},   {"second", "apple", 0s, 60s}, {"third", "pear", 0s, 1s},
        {"fourth", "ghost", 0s, 60s}, {"fifth", "pear", 6s, 60s},   {"sixth", "ghost", 8s, 60s},
    };
    cache values;
    ex::test_context context;
    context.run(ex::with_scope([&](ex::nursery& scope) {
        for (const caller& who : callers) scope.spawn(call(values, scope, who));
    }));
}
