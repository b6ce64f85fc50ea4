// The standard's algorithms, one line each. support/contract.hpp says what a line means.
#include "support/contract.hpp"

#include <coroutine>

namespace {
namespace standard_contract {

using test::fragile;
using first = decltype(contract::inputs{}.first());
using second = decltype(contract::inputs{}.second());

ex::task<fragile> await_both(first a, second b, fragile kept) {
    const fragile got = co_await a;
    co_await b;
    if (got.value() == 0) co_return kept;
    co_return got;
}

template <class Sender>
ex::task<int> await_in_arena(std::allocator_arg_t, test::arena_allocator<>, Sender sender) {
    co_await std::move(sender);
    co_return 0;
}

/// An awaitable and nothing more, so that connect has to bridge it.
struct awaitable_only {
    template <class Promise>
    auto as_awaitable(Promise& promise) const {
        return ex::as_awaitable(inner, promise);
    }
    second inner;
};

struct simple_adaptor {
    using value_tuple = std::tuple<fragile>;
    template <class Receiver>
    auto connect(Receiver receiver) && {
        return inner.connect(std::move(receiver));
    }
    second inner;
};

auto arena_env(contract::inputs& in) { return ex::prop{ex::get_allocator, in.allocator()}; }

// clang-format off
CONTRACT("just", ex::just(fragile{1}, test::counted{2}))
CONTRACT("just_error", ex::just_error(fragile{1}))
CONTRACT("just_stopped", ex::just_stopped())
CONTRACT("read_env", ex::read_env(in.function()))
CONTRACT("write_env", ex::write_env(in.first(), ex::prop{ex::get_await_completion_adaptor, fragile{1}}))
CONTRACT_EXCEPT("unstoppable", hides_stop, ex::unstoppable(in.first()))
CONTRACT("then", ex::then(in.first(), in.function()))
CONTRACT("upon_error", ex::upon_error(in.first(), in.function()))
CONTRACT("upon_stopped", ex::upon_stopped(in.first(), in.function()))
CONTRACT("let_value", ex::let_value(in.first(), in.continuation()))
CONTRACT("let_error", ex::let_error(in.first(), in.continuation()))
CONTRACT("let_stopped", ex::let_stopped(in.first(), in.continuation()))
CONTRACT("starts_on", ex::starts_on(in.scheduler(), in.first()))
CONTRACT("continues_on", ex::continues_on(in.first(), in.scheduler()))
CONTRACT("schedule_from", ex::schedule_from(in.first()))
CONTRACT("on", ex::on(in.scheduler(), in.first()))
CONTRACT("on with a closure", ex::on(ex::just(fragile{1}), in.scheduler(), ex::let_value(in.continuation())))
CONTRACT("affine", ex::affine(in.first()))
CONTRACT("bulk", ex::bulk(in.first(), ex::par, 2, in.function()))
CONTRACT("bulk_chunked", ex::bulk_chunked(in.first(), ex::par, 2, in.function()))
CONTRACT("bulk_unchunked", ex::bulk_unchunked(in.second(), ex::seq, 2, in.function()))
CONTRACT("bulk through a backend", ex::bulk(ex::continues_on(in.first(), ex::task_scheduler{in.away.get_scheduler()}), ex::par, 2, in.function()))
CONTRACT("when_all", ex::when_all(in.first(), in.second()))
CONTRACT("when_all_with_variant", ex::when_all_with_variant(in.first(), in.second()))
CONTRACT("into_variant", ex::into_variant(in.first()))
CONTRACT("stopped_as_optional", ex::stopped_as_optional(in.first()))
CONTRACT("stopped_as_error", ex::stopped_as_error(in.first(), fragile{3}))
CONTRACT("associate", ex::associate(ex::then(in.first(), in.function()), in.token()))
CONTRACT_EXCEPT("spawn_future", eager | hides_queries, ex::spawn_future(in.first(), in.token()))
CONTRACT_EXCEPT("spawn_future with an allocator", eager | hides_queries, ex::spawn_future(ex::then(in.second(), in.function()), in.token(), arena_env(in)))
CONTRACT_EXCEPT("task", hides_queries, await_both(in.first(), in.second(), fragile{3}))
CONTRACT_EXCEPT("nested tasks with an allocator", hides_queries, await_in_arena(std::allocator_arg, in.allocator(), await_both(in.first(), in.second(), fragile{3})))
CONTRACT("an awaitable", awaitable_only{in.second()})
// clang-format on

}  // namespace standard_contract
}  // namespace

#ifdef __cpp_lib_jthread
CONTRACT_EXCEPT("a simple sender", hides_queries,
                ex::schedule_from(standard_contract::simple_adaptor{in.second()}))
#endif
