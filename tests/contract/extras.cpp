// What <ex/extras.hpp> has beside streams, one line each. support/contract.hpp says what a line means.
#include "support/contract.hpp"

#include <ex/extras.hpp>

#include <array>
#include <chrono>
#include <memory>
#include <optional>

namespace {
namespace extras_contract {

using namespace std::chrono_literals;
using contract::inputs;
using test::fragile;

/// Makes an `Object` when it is started, and runs `use(object)`.
template <class Object, class Use, class... Args>
auto with(Use use, Args... args) {
    return ex::just() | ex::then([args...] { return std::make_unique<Object>(args...); }) |
           ex::let_value([use](std::unique_ptr<Object>& object) { return use(*object); });
}

auto two_waiters(inputs& in) {
    const auto shared = ex::share(in.first());
    return ex::when_all(shared | ex::stop_when(in.second()), shared);
}

auto signalling(inputs& in) {
    return [child = in.first()](ex::event& done) {
        return ex::when_all(done.wait(), child | ex::then([&done](const fragile&) { done.set(); }));
    };
}

auto locking(inputs& in) {
    return [one = in.first(), other = in.second()](ex::mutex& lock) {
        return ex::when_all(lock.lock() | ex::let_value([one](auto&) { return one; }),
                            lock.lock() | ex::let_value([other](auto&) { return other; }));
    };
}

auto reading_and_writing(inputs& in) {
    return [one = in.first(), other = in.second()](ex::shared_mutex& lock) {
        return ex::when_all(one | ex::holding(lock.lock_shared()), other | ex::holding(lock.lock()));
    };
}

auto replying(inputs& in) {
    return [child = in.first()](ex::oneshot<fragile>& both) {
        return ex::when_all(both.answer,
                            child | ex::then([&both](fragile&& item) { both.reply.send(std::move(item)); }));
    };
}

auto watching(inputs& in) {
    return [child = in.first()](ex::watch<fragile>& current) {
        const auto second_item = [](auto& changes) {
            return changes.next() | ex::let_value([&](auto&) { return changes.next(); });
        };
        return ex::when_all(ex::just(current.subscribe()) | ex::let_value(second_item),
                            child | ex::then([&current](fragile&& item) { current.set(std::move(item)); }));
    };
}

const ex::task_local<fragile> local;

auto limited(ex::rate_limiter& limiter) {
    return ex::when_all(limiter.acquire(), limiter.acquire(), limiter.acquire());
}

struct audience {
    ex::broadcast<fragile> news{1};
    ex::broadcast<fragile>::subscription one = news.subscribe(), other = news.subscribe();
};

auto broadcasting(inputs& in) {
    return [child = in.first()](audience& all) {
        const auto send = ex::let_value([&all](fragile& item) { return all.news.send(std::move(item)); });
        return ex::when_all(all.one.next(), all.other.next(), child | send);
    };
}

auto on_a_strand(inputs& in) {
    const ex::strand strand{in.scheduler()};
    return ex::when_all(ex::starts_on(strand.get_scheduler(), in.first()),
                        ex::continues_on(in.second(), strand.get_scheduler()));
}

auto adding(inputs& in) {
    return [call = in.function()](int a, int b) { return call(), a + b; };
}

std::array<int, 3> numbers{3, 1, 2}, totals{};

// clang-format off
CONTRACT_EXCEPT("share", hides_queries, ex::share(in.first()))
CONTRACT_EXCEPT("share with two waiters", hides_queries, two_waiters(in))
CONTRACT("event", with<ex::event>(signalling(in)))
CONTRACT("mutex", with<ex::mutex>(locking(in)))
CONTRACT("shared_mutex and holding", with<ex::shared_mutex>(reading_and_writing(in)))
CONTRACT("oneshot", with<ex::oneshot<fragile>>(replying(in)))
CONTRACT("watch", with<ex::watch<fragile>>(watching(in)))
CONTRACT("task_local", ex::when_all(in.first(), local.get()) | local.with(fragile(1)))
CONTRACT("as_result", ex::as_result(in.first()))
CONTRACT("check_stop", ex::check_stop())
CONTRACT("when_any_range", ex::when_any_range(std::array{in.first()}))
CONTRACT("rate_limiter", with<ex::rate_limiter>(limited, 1, 1s))
CONTRACT("broadcast", with<audience>(broadcasting(in)))
CONTRACT("strand", on_a_strand(in))
CONTRACT("until_stopped", ex::when_any(ex::until_stopped(), in.first()))
CONTRACT("retry of a function", ex::retry(in.continuation(), {.attempts = 2, .delay = 1s, .jitter = 1}))
CONTRACT_EXCEPT("a nursery's future", hides_queries, ex::with_scope([child = in.first()](ex::nursery& scope) { return scope.spawn_future(child); }))
CONTRACT("blocking", ex::blocking(in.function()))
CONTRACT("reduce", ex::reduce(in.scheduler(), numbers, 0, adding(in)))
CONTRACT("transform_reduce", ex::transform_reduce(in.scheduler(), numbers, numbers, 0, adding(in), adding(in)))
CONTRACT("parallel_for", ex::parallel_for(in.scheduler(), numbers, ex::with_scratch(in.function(), in.function())))
CONTRACT("find_if", ex::find_if(in.scheduler(), numbers, [call = in.function()](int each) { return call(), each == 1; }))
CONTRACT("inclusive_scan", ex::inclusive_scan(in.scheduler(), numbers, totals, adding(in)))
CONTRACT("sort", ex::sort(in.scheduler(), numbers, [call = in.function()](int a, int b) { return call(), a < b; }))
// clang-format on

}  // namespace extras_contract
}  // namespace
