// The streams of <ex/extras.hpp>, one line each. support/contract.hpp says what a line means.
#include "support/contract.hpp"

#include <ex/extras.hpp>

#include <chrono>

namespace {
namespace streams_contract {

using namespace std::chrono_literals;
using contract::inputs;
using test::fragile;

template <class Child>
ex::generator<fragile> twice(Child child) {
    for (int round = 0; round < 2; ++round) co_yield co_await child;
}

/// Collects the stream `make(scope, generator)`.
template <class Make>
auto in_a_scope(inputs& in, Make make) {
    return ex::with_scope([child = in.first(), make](ex::nursery& scope) {
               return ex::collect(make(scope, twice(child)));
           }) |
           ex::then([](const auto& items) { return items.size(); });
}

auto merging(inputs& in) {
    return [other = in.second()](ex::nursery& scope, auto items) {
        return ex::merge(scope, std::move(items), twice(other));
    };
}

auto batching() {
    return [](ex::nursery& scope, auto items) { return ex::batch(std::move(items), scope, 2, 1s); };
}

auto mapping(inputs& in) {
    return [work = in.continuation()](ex::nursery& scope, auto items) {
        return ex::concurrent_transform(std::move(items), scope, 1, work);
    };
}

// clang-format off
CONTRACT_EXCEPT("generator and collect", hides_queries, ex::collect(twice(in.first())))
CONTRACT_EXCEPT("merge", hides_queries, in_a_scope(in, merging(in)))
CONTRACT_EXCEPT("batch", hides_queries, in_a_scope(in, batching()))
CONTRACT_EXCEPT("concurrent_transform", hides_queries, in_a_scope(in, mapping(in)))
// clang-format on

}  // namespace streams_contract
}  // namespace
