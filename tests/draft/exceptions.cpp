// What may throw, and from where.
#include <coroutine>

#include "draft/parts.hpp"

namespace {
namespace exceptions_test {

struct throwing_closure : ex::sender_adaptor_closure<throwing_closure> {
    template <ex::sender Sender>
    Sender operator()(Sender /*work*/) const {
        throw 1;
    }
};

TEST_CASE("what the closure of on throws comes out of connect", "[exec.on]") {
    CHECK_THROWS_AS(ex::sync_wait(ex::on(ex::just(), ex::inline_scheduler{}, throwing_closure{})), int);
}

struct throwing_affine : draft::leaf<> {
    static throwing_affine affine() { throw 1; }
};

TEST_CASE("what a member affine throws comes out of connect", "[exec.affine]") {
    CHECK_THROWS_AS(ex::sync_wait(ex::affine(throwing_affine{})), int);
}

struct throwing_token {
    template <class Callback>
    struct callback_type {
        callback_type(throwing_token /*token*/, auto&& /*callback*/) { throw 1; }
    };

    static bool stop_requested() noexcept { return false; }
    static bool stop_possible() noexcept { return true; }
    bool operator==(const throwing_token&) const = default;
};

TEST_CASE("a future sends the exception from making its stop callback", "[exec.spawn.future]") {
    ex::simple_counting_scope scope;
    auto future = ex::spawn_future(ex::just(), scope.get_token());
    CHECK_THROWS_AS(
        ex::sync_wait(ex::write_env(std::move(future), ex::prop{ex::get_stop_token, throwing_token{}})), int);
    ex::sync_wait(scope.join());
}

struct promise {};

template <bool Nothrow>
struct has_as_awaitable {
    std::suspend_never as_awaitable(promise& /*promise*/) const noexcept(Nothrow) { return {}; }
};

static_assert(std::is_nothrow_invocable_v<ex::as_awaitable_t, has_as_awaitable<true>, promise&>);
static_assert(!std::is_nothrow_invocable_v<ex::as_awaitable_t, has_as_awaitable<false>, promise&>);
static_assert(std::is_nothrow_invocable_v<ex::as_awaitable_t, std::suspend_never, promise&>);

struct needs_a_stop_token {
    using sender_concept = ex::sender_tag;

    template <class Self, class Env>
    static constexpr auto get_completion_signatures() {
        if (ex::unstoppable_token<ex::stop_token_of_t<Env>>) throw 1;
        return ex::completion_signatures<ex::set_stopped_t()>{};
    }
};

static_assert(ex::sender_in<needs_a_stop_token, test::stoppable_env>);
static_assert(!ex::sender_in<needs_a_stop_token, ex::env<>>);

}  // namespace exceptions_test
}  // namespace
