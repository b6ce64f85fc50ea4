// What a query or a dispatch returns, and what it is given.
#include <coroutine>
#include <memory>
#include <type_traits>

#include "draft/parts.hpp"

namespace {
namespace dispatch_test {

using draft::leaf, draft::value_of;
using plain_scheduler = draft::scheduler_of<>;

template <class Query, class Value>
concept gives_reference = std::is_same_v<std::invoke_result_t<Query, ex::prop<Query, Value>&>, const Value&>;

static_assert(gives_reference<ex::get_stop_token_t, ex::inplace_stop_token>);
static_assert(gives_reference<ex::get_allocator_t, std::allocator<int>>);
static_assert(gives_reference<ex::get_start_scheduler_t, plain_scheduler>);
static_assert(gives_reference<ex::get_delegation_scheduler_t, plain_scheduler>);

template <class Tag>
concept lowers_just = requires(Tag tag, ex::prop<ex::get_start_scheduler_t, ex::inline_scheduler> env) {
    tag.transform_sender(ex::set_value, ex::just(), env);
};

static_assert(!lowers_just<ex::on_t> && !lowers_just<ex::affine_t> && !lowers_just<ex::bulk_t> &&
              !lowers_just<ex::when_all_with_variant_t> && !lowers_just<ex::starts_on_t>);

struct consume_t {};
struct consuming_domain {
    template <std::same_as<consume_t> Tag>
    static int apply_sender(Tag&& /*tag*/, ex::sender auto&& /*work*/) {
        return 7;
    }
};

TEST_CASE("apply_sender passes the tag as an rvalue", "[exec.snd.apply]") {
    CHECK(ex::apply_sender(consuming_domain{}, consume_t{}, ex::just()) == 7);
}

template <class Bulk>
struct decorated : draft::declares<ex::set_value_t()> {
    Bulk bulk;
    auto connect(auto receiver) && { return std::move(bulk).connect(std::move(receiver)); }
};

struct decorating_domain {
    static inline int uses = 0;

    template <class Sender>
        requires std::is_same_v<ex::tag_of_t<Sender>, ex::bulk_t>
    static decorated<std::decay_t<Sender>> transform_sender(ex::set_value_t /*channel*/, Sender&& bulk,
                                                            const auto& /*env*/) {
        ++uses;
        return {{}, std::forward<Sender>(bulk)};
    }
};

TEST_CASE("a sender's member connect does not ask the domain again", "[exec.snd.expos]") {
    int calls = 0;
    auto work = ex::just() | ex::bulk(ex::seq, 3, [&](int) noexcept { ++calls; });
    CHECK(test::run(work, ex::prop{ex::get_domain, decorating_domain{}}) == "value()");
    CHECK(calls == 3);
    CHECK(decorating_domain::uses == 1);
}

TEST_CASE("the child of starts_on sees where the hop completes", "[exec.starts.on]") {
    const auto work = ex::starts_on(ex::inline_scheduler{}, ex::read_env(ex::get_start_scheduler));
    ex::run_loop loop;
    const auto outer = ex::prop{ex::get_start_scheduler, loop.get_scheduler()};
    CHECK(value_of(ex::write_env(work, outer)) == loop.get_scheduler());
}

struct coloured : leaf<> {
    static test::user_env get_env() noexcept { return {}; }
};

TEST_CASE("when_all of one child forwards that child's attributes", "[exec.adapt.general]") {
    CHECK(test::get_colour(ex::get_env(ex::when_all(coloured{}))) == 1);
    CHECK(test::get_colour(ex::get_env(ex::when_all_with_variant(coloured{}))) == 1);
}

template <class Channel, class Sender>
bool has_domain(Channel /*channel*/, const Sender& /*work*/) {
    using outer = ex::env<ex::prop<ex::get_scheduler_t, plain_scheduler>,
                          ex::prop<ex::get_start_scheduler_t, plain_scheduler>>;
    return std::is_invocable_v<ex::get_completion_domain_t<Channel>, ex::env_of_t<Sender>, outer>;
}

TEST_CASE("an adaptor names a domain for each channel that it uses", "[exec.snd.general]") {
    ex::run_loop loop;
    ex::simple_counting_scope scope;
    const auto fails = ex::just() | ex::then([]() -> int { throw 1; });
    CHECK(has_domain(ex::set_value, ex::continues_on(ex::just(), plain_scheduler{})));
    CHECK(has_domain(ex::set_error, ex::starts_on(loop.get_scheduler(), fails)));
    CHECK(has_domain(ex::set_error, ex::on(loop.get_scheduler(), fails)));
    CHECK(has_domain(ex::set_error, ex::stopped_as_optional(fails)));
    CHECK(has_domain(ex::set_value, ex::associate(ex::schedule(loop.get_scheduler()), scope.get_token())));
    ex::sync_wait(scope.join());
}

TEST_CASE("spawn_future shows its work only forwarding queries", "[exec.spawn.future]") {
    ex::simple_counting_scope scope;
    const auto seen = [&](auto query) {
        return value_of(ex::spawn_future(ex::read_env(query), scope.get_token(), test::user_env{}));
    };
    CHECK(seen(test::or_zero<test::get_colour>{}) == 1);
    CHECK(seen(test::or_zero<test::get_secret>{}) == 0);
    ex::sync_wait(scope.join());
}

struct mutable_environment {
    int colour = 7;
    int query(test::user_query<true> /*ask*/) noexcept { return colour++; }
};

ex::task<int, mutable_environment> read_colour() { co_return co_await ex::read_env(test::get_colour); }

TEST_CASE("a task asks its environment as not const", "[task.promise]") {
    CHECK(value_of(read_colour()) == 7);
}

#ifdef __cpp_lib_jthread
ex::task<bool> can_be_stopped() { co_return (co_await ex::read_env(ex::get_stop_token)).stop_possible(); }

TEST_CASE("a task can be stopped only if its receiver's token can", "[task.state]") {
    const std::stop_source source;
    CHECK(value_of(ex::write_env(can_be_stopped(), ex::prop{ex::get_stop_token, source.get_token()})));
    CHECK(!value_of(ex::write_env(can_be_stopped(), ex::prop{ex::get_stop_token, std::stop_token()})));
}
#endif

struct makes_a_leaf {
    leaf<> operator()(auto&& /*work*/) const { return {}; }
};
struct adapted_awaiter : std::suspend_never {
    static auto get_env() noexcept { return ex::prop{ex::get_await_completion_adaptor, makes_a_leaf{}}; }
};
struct promise {
    static std::coroutine_handle<> unhandled_stopped() noexcept { return {}; }
};

// An awaiter is used as it is.
static_assert(std::is_same_v<
              std::remove_cvref_t<decltype(ex::as_awaitable(adapted_awaiter{}, std::declval<promise&>()))>,
              adapted_awaiter>);

enum class ticket : char { first };
std::suspend_never operator co_await(ticket /*which*/) noexcept { return {}; }

TEST_CASE("what can be awaited is a sender, even if it is no class", "[exec.awaitable]") {
    CHECK(ex::sync_wait(ticket::first));
}

/// Its promise has no unhandled_stopped.
struct bare_coroutine {
    struct promise_type {
        bare_coroutine get_return_object() noexcept { return {}; }
        std::suspend_never initial_suspend() noexcept { return {}; }
        std::suspend_never final_suspend() noexcept { return {}; }
        void return_void() noexcept {}
        void unhandled_exception() noexcept {}
        auto await_transform(ex::sender auto work) { return ex::as_awaitable(std::move(work), *this); }
    };
};

bare_coroutine fetch(int* result) { *result = co_await ex::just(7); }

TEST_CASE("a sender that never stops can be awaited by any promise", "[exec.as.awaitable]") {
    int result = 0;
    fetch(&result);
    CHECK(result == 7);
}

}  // namespace dispatch_test
}  // namespace
