// What is copied, what is moved, and with which constness it is connected or called.
#include <atomic>
#include <memory>

#include "draft/parts.hpp"

namespace {
namespace forwarding_test {

using draft::rvalue_only, draft::value_of;

/// Counts the connects of this very object.
struct counting : draft::declares<ex::set_value_t()> {
    int connects = 0;

    template <class Receiver>
    draft::leaf_operation<Receiver, ex::set_value_t> connect(Receiver receiver) {
        ++connects;
        return {std::move(receiver)};
    }
};

ex::task<> await_lvalue(auto* work) { co_await *work; }

void consume_in_every_way(auto& work) {
    ex::simple_counting_scope scope;
    ex::spawn(work, scope.get_token());
    CHECK(ex::sync_wait(ex::spawn_future(work, scope.get_token())));
    CHECK(ex::sync_wait(await_lvalue(&work)));
    ex::sync_wait(scope.join());
}

TEST_CASE("spawning or awaiting an lvalue connects a copy, as an rvalue",
          "[exec.spawn][exec.spawn.future][task.promise]") {
    counting counter;
    consume_in_every_way(counter);
    CHECK(counter.connects == 0);

    const rvalue_only<> constant;
    consume_in_every_way(constant);
}

TEST_CASE("an lvalue let connects a copy of its child", "[exec.let][exec.stopped.opt][exec.stopped.err]") {
    const auto next = ex::let_value(rvalue_only<int>{}, [](int zero) { return ex::just(zero + 1); });
    const auto optional = ex::stopped_as_optional(rvalue_only<int>{});
    const auto error = ex::stopped_as_error(rvalue_only<int>{}, 1);
    CHECK(value_of(next) == 1);
    CHECK(value_of(optional) == 0);
    CHECK(value_of(error) == 0);
}

struct tells_constness : draft::declares<ex::set_value_t()> {
    bool* was_const;

    template <class Receiver>
    draft::leaf_operation<Receiver, ex::set_value_t> connect(Receiver receiver) const& {
        *was_const = true;
        return {std::move(receiver)};
    }
    template <class Receiver>
    draft::leaf_operation<Receiver, ex::set_value_t> connect(Receiver receiver) & {
        *was_const = false;
        return {std::move(receiver)};
    }
};

bool passes_on_constness(auto adapt) {
    bool was_const = true;
    auto work = adapt(tells_constness{{}, &was_const});
    ex::sync_wait(work);
    if (was_const) return false;
    ex::sync_wait(std::as_const(work));
    return was_const;
}

TEST_CASE("an lvalue adaptor passes its constness on to its child", "[exec.snd.expos]") {
    CHECK(passes_on_constness(ex::then([] {})));
    CHECK(passes_on_constness(ex::when_all));
    CHECK(passes_on_constness(ex::write_env(ex::env<>{})));
    CHECK(passes_on_constness(ex::into_variant));
    CHECK(passes_on_constness(ex::continues_on(ex::inline_scheduler{})));
    CHECK(passes_on_constness(ex::bulk_chunked(ex::seq, 1, [](int, int) {})));
}

struct counting_closure : ex::sender_adaptor_closure<counting_closure> {
    int uses = 0;
    auto operator()(ex::sender auto work) {
        return ex::then(std::move(work), [count = ++uses] { return count; });
    }
};

TEST_CASE("a composed closure that is not const calls its parts as not const", "[exec.adapt.obj]") {
    auto both = counting_closure{} | ex::then([](int count) { return count; });
    CHECK(value_of(ex::just() | both) == 1);
    CHECK(value_of(both(ex::just())) == 2);
}

TEST_CASE("bulk calls its function as const if it can", "[exec.bulk]") {
    struct function {
        int* const_calls;
        void operator()(int /*index*/) const { ++*const_calls; }
        void operator()(int /*index*/) {}
    };
    int calls = 0;
    ex::sync_wait(ex::just() | ex::bulk(ex::seq, 3, function{&calls}));
    CHECK(calls == 3);
}

TEST_CASE("when_all does not move from values that it will not send", "[exec.when.all]") {
    auto value = std::make_unique<int>();
    const auto offer = ex::just() | ex::then([&]() -> std::unique_ptr<int>&& { return std::move(value); });
    CHECK_THROWS_AS(ex::sync_wait(ex::when_all(ex::just() | ex::then([] { throw 1; }), offer)), int);
    CHECK(test::run(ex::when_all(offer, ex::just_stopped())) == "stopped");
    CHECK(value != nullptr);
}

TEST_CASE("a value and an rvalue reference to it are one kind of value", "[exec.snd.general]") {
    int spare = 2;
    const auto child =
        ex::just() | ex::then([] { return 1; }) |
        ex::upon_error([&](const std::exception_ptr&) -> int&& { return static_cast<int&&>(spare); });
    CHECK(value_of(ex::when_all(child)) == 1);
}

struct allocator_aware {
    using allocator_type = std::allocator<int>;
    bool was_rebuilt = false;

    allocator_aware() = default;
    allocator_aware(const allocator_aware& /*other*/, const allocator_type& /*allocator*/)
        : was_rebuilt(true) {}
    auto operator()() const { return ex::just(was_rebuilt); }
};

TEST_CASE("even std::allocator rebuilds the data, but nothing rebuilds the function of let",
          "[exec.snd.expos][exec.let]") {
    const auto with_allocator = ex::write_env(ex::prop{ex::get_allocator, std::allocator<int>()});
    CHECK(value_of(ex::just(allocator_aware{}) | with_allocator).was_rebuilt);
    CHECK(!value_of(ex::just() | ex::let_value(allocator_aware{}) | with_allocator));
}

struct large_hop : draft::declares<ex::set_value_t()> {
    template <class Receiver>
    struct operation : draft::leaf_operation<Receiver, ex::set_value_t> {
        char bytes[1000]{};
    };

    template <class Receiver>
    operation<Receiver> connect(Receiver receiver) const {
        return {{std::move(receiver)}};
    }
};

TEST_CASE("task_scheduler takes room for a large hop from its allocator", "[exec.task.scheduler]") {
    test::arena arena;
    const draft::scheduler_of<large_hop> inner;
    const ex::task_scheduler scheduler(inner, test::arena_allocator<>{arena});
    CHECK(test::run(ex::schedule(scheduler)) == "value()");
    CHECK(arena.made == 1);
    CHECK(arena.outstanding_bytes == 0);
    CHECK((scheduler == inner && scheduler == ex::task_scheduler(inner)));
}

}  // namespace forwarding_test
}  // namespace
