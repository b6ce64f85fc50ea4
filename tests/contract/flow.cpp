// The algorithms that go beyond the standard, one line each. support/contract.hpp says what a line means.
#include "support/contract.hpp"

#include <array>
#include <chrono>

namespace {
namespace control_contract {

using namespace std::chrono_literals;
using contract::inputs;
using test::fragile;
using any_fragile =
    ex::any_sender<ex::set_value_t(fragile), test::exception_signature, test::stopped_signature>;

/// Both children as one type, for a range.
std::array<test::scripted<fragile, const fragile&>, 2> both(inputs& in) {
    return {in.first(), {in.second().plan}};
}

/// A stream of two items, each of which the first child sends.
struct two_items {
    test::scripted<fragile, const fragile&> child;
    int left = 2;

    auto next() {
        test::failure_point();
        return child | ex::then([this](fragile&& item) {
                   return left-- > 0 ? std::optional<fragile>(std::move(item)) : std::nullopt;
               });
    }
};

/// Sends the first item of a stream, which it keeps meanwhile.
template <class Stream>
auto first_item(Stream items) {
    return ex::just(std::move(items)) | ex::let_value([](Stream& kept) { return kept.next(); });
}

auto spawning(inputs& in) {
    return [body = in.first(), child = in.second(), call = in.function()](ex::nursery& scope) {
        scope.spawn(child);
        call();
        return body;
    };
}

auto answering(inputs& in) {
    return [call = in.function()](const ex::callback<fragile>& done) { done(call()); };
}

bool is_zero(const fragile& value) { return value.value() == 0; }
bool is_not_zero(const fragile& value) { return value.value() != 0; }

// clang-format off
CONTRACT("when_any", ex::when_any(in.first(), in.second()))
CONTRACT("stop_when", ex::stop_when(in.first(), in.second()))
CONTRACT("timeout", ex::timeout(in.first(), 1s))
CONTRACT_EXCEPT("finally", hides_stop, ex::finally(in.first(), in.second()))
CONTRACT("repeat", ex::repeat(in.first(), 2))
CONTRACT("repeat_until", ex::repeat_until(ex::then(in.second(), is_not_zero)))
CONTRACT("retry", ex::retry(in.first(), {.attempts = 3, .delay = 1s, .factor = 0}, [call = in.function()](const auto&) { return !is_zero(call()); }))
CONTRACT("when_all_range", ex::when_all_range(both(in)))
CONTRACT("for_each", ex::for_each(both(in), 2, [call = in.function()](auto child) { return call(), child; }))
CONTRACT("for_each over a stream", ex::for_each(two_items{in.first()}, 1, in.continuation()))
CONTRACT_EXCEPT("with_scope", hides_queries, ex::with_scope(spawning(in)))
CONTRACT_EXCEPT("any_sender", hides_queries, any_fragile(in.first()))
CONTRACT("from_callback", ex::from_callback<fragile>(answering(in)))
CONTRACT("transform, filter and take", first_item(two_items{in.first()} | ex::transform(in.function()) | ex::filter(is_not_zero) | ex::take(1)))
CONTRACT("interval", first_item(ex::interval(1s)))
// clang-format on

}  // namespace control_contract
}  // namespace
