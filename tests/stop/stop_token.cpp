#include "support/support.hpp"

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <thread>
#include <vector>

namespace {
namespace stop_token_test {

using callback = ex::inplace_stop_callback<std::function<void()>>;

static_assert(ex::stoppable_token<ex::inplace_stop_token> && !ex::unstoppable_token<ex::inplace_stop_token>);
static_assert(ex::stoppable_token<ex::never_stop_token> && ex::unstoppable_token<ex::never_stop_token>);
static_assert(!ex::stoppable_token<int> && !ex::stoppable_token<ex::inplace_stop_source>);
static_assert(!ex::never_stop_token::stop_possible() && !ex::never_stop_token::stop_requested());
static_assert(ex::never_stop_token{} == ex::never_stop_token{});
static_assert(ex::inplace_stop_source::stop_possible());
static_assert(
    std::is_same_v<ex::stop_callback_for_t<ex::inplace_stop_token, std::function<void()>>, callback>);
static_assert(std::is_same_v<callback::callback_type, std::function<void()>>);
static_assert(!std::is_move_constructible_v<ex::inplace_stop_source>);
static_assert(!std::is_move_assignable_v<ex::inplace_stop_source>);
static_assert(!std::is_move_constructible_v<callback> && !std::is_move_assignable_v<callback>);
static_assert(!std::is_constructible_v<callback, ex::inplace_stop_token, int>);
static_assert(std::is_nothrow_constructible_v<ex::inplace_stop_callback<void (*)()>, ex::inplace_stop_token,
                                              void (*)()>);
static_assert(
    !std::is_nothrow_constructible_v<callback, ex::inplace_stop_token, const std::function<void()>&>);

constinit ex::inplace_stop_source constant_source;

TEST_CASE("a token reflects its source", "[stoptoken.inplace]") {
    ex::inplace_stop_source source;
    ex::inplace_stop_token token = source.get_token(), none;
    CHECK((token.stop_possible() && !token.stop_requested()));
    CHECK((!none.stop_possible() && !none.stop_requested()));
    CHECK((token == source.get_token() && token != none && token != constant_source.get_token()));

    token.swap(none);
    CHECK((none == source.get_token() && token == ex::inplace_stop_token{}));
    source.request_stop();
    CHECK((none.stop_requested() && none.stop_possible() && !token.stop_requested()));
}

TEST_CASE("only the first request returns true and runs the callbacks", "[stopsource.inplace]") {
    ex::inplace_stop_source source;
    int calls = 0;
    bool nested = true;
    const callback first{source.get_token(), [&] { calls += source.stop_requested() ? 1 : 100; }};
    const callback second{source.get_token(), [&] { nested = source.request_stop(); }};
    CHECK(calls == 0);
    CHECK(source.request_stop());
    CHECK_FALSE(source.request_stop());
    CHECK_FALSE(nested);
    CHECK(calls == 1);
}

TEST_CASE("a callback registered after the request runs in its constructor", "[stoptoken.concepts]") {
    ex::inplace_stop_source source;
    int calls = 0;
    const callback outer{source.get_token(), [&] {
                             const callback inner{source.get_token(), [&] { ++calls; }};
                             calls *= 10;
                         }};
    source.request_stop();
    CHECK(calls == 10);
    const ex::inplace_stop_callback deduced{source.get_token(), [&] { ++calls; }};
    CHECK(calls == 11);
}

TEST_CASE("a callback that is gone, or has no source, never runs", "[stopcallback.inplace]") {
    for (unsigned dropped = 0; dropped < 16; ++dropped) {
        ex::inplace_stop_source source;
        unsigned ran = 0;
        std::optional<callback> callbacks[4];
        for (unsigned i = 0; i < 4; ++i)
            callbacks[i].emplace(source.get_token(), [&ran, i] { ran += 1U << i; });
        for (unsigned i = 0; i < 4; ++i) {
            if (dropped & (1U << i)) callbacks[i].reset();
        }
        const callback sourceless{ex::inplace_stop_token{}, [&] { ran += 100; }};
        const auto never = [&] { ran += 100; };
        [[maybe_unused]] const ex::stop_callback_for_t<ex::never_stop_token, decltype(never)> inert{
            ex::never_stop_token{}, never};
        source.request_stop();
        CHECK(ran == (15U & ~dropped));
    }
}

TEST_CASE("the callback is called as an rvalue and may be move-only", "[stopcallback.inplace]") {
    struct once {
        std::unique_ptr<int> amount;
        int* total;
        void operator()() && { *total += *amount; }
    };
    ex::inplace_stop_source source;
    int total = 0;
    const ex::inplace_stop_callback<once> registered{source.get_token(),
                                                     once{std::make_unique<int>(4), &total}};
    source.request_stop();
    CHECK(total == 4);
}

TEST_CASE("a callback may destroy itself, or another that has yet to run", "[stoptoken.concepts]") {
    struct destroy_all {
        std::vector<std::unique_ptr<ex::inplace_stop_callback<destroy_all>>>* all;
        int* calls;
        void operator()() const {
            ++*calls;
            all->clear();
        }
    };
    ex::inplace_stop_source source;
    std::vector<std::unique_ptr<ex::inplace_stop_callback<destroy_all>>> all;
    int calls = 0;
    all.reserve(3);
    for (int i = 0; i < 3; ++i) {
        all.push_back(std::make_unique<ex::inplace_stop_callback<destroy_all>>(source.get_token(),
                                                                               destroy_all{&all, &calls}));
    }
    CHECK(source.request_stop());
    CHECK(calls == 1);
}

TEST_CASE("the last callback may destroy the source", "[stopsource.inplace]") {
    struct owner {
        struct release {
            std::unique_ptr<owner>* self;
            void operator()() const { self->reset(); }
        };
        ex::inplace_stop_source source;
        std::optional<ex::inplace_stop_callback<release>> listener;
    };
    auto owned = std::make_unique<owner>();
    owned->listener.emplace(owned->source.get_token(), owner::release{&owned});
    CHECK(owned->source.request_stop());
    CHECK(owned == nullptr);
}

TEST_CASE("a callback's destructor waits for its own call on another thread, and no other",
          "[stoptoken.concepts]") {
    ex::inplace_stop_source source;
    std::atomic<bool> entered{false}, may_leave{false};
    bool left = false;
    std::optional<callback> before, slow, after;
    before.emplace(source.get_token(), [] {});
    slow.emplace(source.get_token(), [&] {
        entered = true;
        while (!may_leave) std::this_thread::yield();
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
        left = true;
    });
    after.emplace(source.get_token(), [] {});
    std::thread requester{[&] { source.request_stop(); }};
    while (!entered) std::this_thread::yield();

    // One of these has run and one has not. Neither waits, and nor does a second request.
    before.reset();
    after.reset();
    CHECK_FALSE(source.request_stop());
    may_leave = true;
    slow.reset();
    CHECK(left);
    requester.join();
}

#ifdef __cpp_lib_jthread
static_assert(ex::stoppable_token<std::stop_token> && !ex::unstoppable_token<std::stop_token>);

TEST_CASE("std::stop_token works wherever a token does", "[stoptoken.concepts]") {
    std::stop_source source;
    int calls = 0;
    const ex::stop_callback_for_t<std::stop_token, std::function<void()>> listener{source.get_token(),
                                                                                   [&] { ++calls; }};
    test::script waits{.when = test::timing::later};
    auto op = test::start(test::play(waits), ex::prop{ex::get_stop_token, source.get_token()});
    source.request_stop();
    CHECK(calls == 1);
    CHECK(op.result() == "stopped");
}
#endif

}  // namespace stop_token_test
}  // namespace
