// Taking several permits, shared_mutex and holding.
#include "support/support.hpp"

#include <ex/extras.hpp>

#include <list>
#include <stdexcept>
#include <string>

namespace {
namespace locks_test {

using test::start;

/// Notes the order in which calls are served, and keeps what each was given.
struct callers {
    template <class Call>
    void add(char name, Call call) {
        const auto keep = [this, name](ex::semaphore::permit given) {
            order += name;
            held.push_back(std::move(given));
        };
        started.emplace_back(test::operation::start_now{}, std::move(call) | ex::then(keep),
                             test::stop_env(stops.emplace_back()));
    }

    std::string after_oldest_release() {
        ex::semaphore::permit oldest = std::move(held.front());
        held.pop_front();
        oldest.release();
        return order;
    }

    std::string order;
    std::list<ex::inplace_stop_source> stops;
    std::list<test::operation> started;
    std::list<ex::semaphore::permit> held;
};

TEST_CASE("a call for several permits takes them together, and is not overtaken") {
    ex::semaphore permits{4};
    callers all;
    all.add('a', permits.acquire(3));
    all.add('b', permits.acquire(2));
    all.add('c', permits.acquire());
    all.add('d', permits.acquire(4));
    CHECK((all.order == "a" && permits.available() == 0 && !permits.try_acquire()));
    CHECK(all.after_oldest_release() == "abc");
    CHECK(all.after_oldest_release() == "abc");
    CHECK(all.after_oldest_release() == "abcd");
    all.held.clear();
    CHECK(permits.available() == 4);
}

TEST_CASE("when the first in a line is cancelled, those behind it are served") {
    ex::semaphore permits{2};
    const ex::semaphore::permit one = permits.try_acquire();
    callers all;
    all.add('a', permits.acquire(2));
    all.add('b', permits.acquire());
    all.stops.front().request_stop();
    CHECK((one && all.order == "b" && all.started.front().result() == "stopped"));
}

TEST_CASE("a semaphore refuses a count that it could never serve") {
    ex::semaphore permits{2};
    CHECK_THROWS_AS(permits.acquire(3), std::invalid_argument);
    CHECK_THROWS_AS(permits.acquire(-1), std::invalid_argument);
    CHECK_THROWS_AS(permits.try_acquire(3U), std::invalid_argument);
    ex::semaphore::permit both = permits.try_acquire(2);
    CHECK((both && !permits.try_acquire() && permits.try_acquire(0)));
    both = permits.try_acquire(0);
    CHECK(permits.available() == 2);
}

TEST_CASE("a shared_mutex lets readers in together, and serves readers and writers in order") {
    ex::shared_mutex lock;
    callers all;
    all.add('r', lock.lock_shared());
    all.add('r', lock.lock_shared());
    CHECK((lock.try_lock_shared() && !lock.try_lock()));
    all.add('W', lock.lock());
    all.add('r', lock.lock_shared());
    all.add('r', lock.lock_shared());
    CHECK(!lock.try_lock_shared());
    CHECK(all.after_oldest_release() == "rr");
    CHECK(all.after_oldest_release() == "rrW");
    CHECK(all.after_oldest_release() == "rrWrr");
    all.held.clear();
    CHECK(lock.try_lock());
}

TEST_CASE("holding keeps a permit exactly while the sender runs, also inside a type of the user's") {
    struct lease {
        ex::semaphore::permit permit;
    };
    ex::semaphore one{1};
    const auto borrow =
        one.acquire() | ex::then([](ex::semaphore::permit given) { return lease{std::move(given)}; });
    const auto how = GENERATE(test::channel::value, test::channel::error, test::channel::stopped);
    test::script work{.how = how, .when = test::timing::later};

    ex::semaphore::permit taken = one.try_acquire();
    test::operation op{test::play(work) | ex::holding(borrow)};
    std::size_t free_at_the_end = 0;
    op.on_completion = [&] { free_at_the_end = one.available(); };
    op.start();
    CHECK(work.starts == 0);
    taken.release();
    CHECK((work.starts == 1 && one.available() == 0));
    work.finish();
    CHECK((op.how() == how && free_at_the_end == 1));
}

}  // namespace locks_test
}  // namespace
