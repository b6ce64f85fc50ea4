// The rows that are streams.
#include <chrono>
#include <optional>
#include <vector>

#include "laws/crossing.hpp"

namespace {
namespace stream_rows {

using namespace laws;
using namespace std::chrono_literals;

struct ticks : source {
    static work next_of(decltype(ex::interval(1s))& stream) {
        return stream.next() |
               ex::then([](std::optional<std::size_t> tick) { return static_cast<int>(tick.value()) + 1; });
    }
    work call() override { return next_of(fast); }
    work call_in_vain() override { return next_of(slow); }

    decltype(ex::interval(1s)) fast = ex::interval(20us);
    decltype(ex::interval(1s)) slow = ex::interval(24h);
};

struct elements : source {
    work call() override { return stream.next() | ex::then(number_of{}); }
    work call_in_vain() override { return endless(); }

    decltype(ex::from_range(std::vector<int>())) stream = ex::from_range(std::vector{1, 2, 3});
};

/// The stream `Make()(items, scope)`.
template <class Make>
struct stream_of : fed_source {
    explicit stream_of(ex::nursery scope) : stream(Make()(items, scope)) {}
    work call() override { return stream.next() | ex::then(number_of{}); }

    std::invoke_result_t<Make, ex::channel<int>&, ex::nursery> stream;
};

struct is_any {
    bool operator()(int /*item*/) const noexcept { return true; }
};

struct filtering {
    auto operator()(ex::channel<int>& items, ex::nursery /*scope*/) const {
        return items | ex::filter(is_any{});
    }
};

struct taking {
    auto operator()(ex::channel<int>& items, ex::nursery /*scope*/) const { return items | ex::take(9); }
};

struct transforming {
    auto operator()(ex::channel<int>& items, ex::nursery /*scope*/) const {
        return items | ex::transform(std::identity{});
    }
};

struct generating {
    ex::generator<int> operator()(ex::channel<int>& items, ex::nursery /*scope*/) const {
        return numbers(items);
    }

    static ex::generator<int> numbers(ex::channel<int>& items) {
        for (;;) {
            const std::optional<int> item = co_await items.next();
            co_yield item.value();
        }
    }
};

struct merging {
    auto operator()(ex::channel<int>& items, ex::nursery scope) const { return ex::merge(scope, items); }
};

struct batching {
    auto operator()(ex::channel<int>& items, ex::nursery scope) const {
        return items | ex::batch(scope, 1, 1h) |
               ex::transform([](const std::vector<int>& group) { return group.at(0); });
    }
};

struct transforming_concurrently {
    auto operator()(ex::channel<int>& items, ex::nursery scope) const {
        return items | ex::concurrent_transform(scope, 2, [](int item) { return ex::just(item); });
    }
};

const listed<row> rows{
    {"interval", selects, make<ticks>},
    {"from_range", selects, make<elements>},

    {"filter", selects, make<stream_of<filtering>>},
    {"take", selects, make<stream_of<taking>>},
    {"transform", selects, make<stream_of<transforming>>},
    {"generator_next", selects | may_be_cut, make<stream_of<generating>>},
    {"merge", selects, make<stream_of<merging>>},
    {"batch", selects, make<stream_of<batching>>},
    {"concurrent_transform", selects, make<stream_of<transforming_concurrently>>},
};

}  // namespace stream_rows
}  // namespace
