// The columns that are algorithms of the standard.
#include <optional>
#include <tuple>
#include <variant>

#include "laws/crossing.hpp"

namespace {
namespace standard_columns {

using namespace laws;
using around = const surroundings&;

struct empty_domain {};
struct was_stopped {};

struct unwrap {
    int operator()(const std::variant<std::tuple<int>>& sent) const { return std::get<0>(std::get<0>(sent)); }
};

struct do_nothing {
    void operator()(auto&&... /*arguments*/) const noexcept {}
};

struct error_as_stop {
    auto operator()(was_stopped /*error*/) const { return ex::just_stopped(); }
    auto operator()(const std::exception_ptr& error) const { return ex::just_error(error); }
};

ex::task<int> awaiting(work child) { co_return co_await std::move(child); }

const listed<column> columns{
    {"then", selects,
     [](work child, around) -> work { return std::move(child) | ex::then([](int item) { return item; }); }},
    {"upon_error", selects,
     [](work child, around) -> work {
         return std::move(child) |
                ex::upon_error([](const std::exception_ptr& error) -> int { std::rethrow_exception(error); });
     }},
    {"upon_stopped", selects,
     [](work child, around) -> work {
         return std::move(child) | ex::upon_stopped([] { return stop_as_value; });
     }},
    {"let_value", none,
     [](work child, around) -> work { return std::move(child) | ex::let_value(ex::just); }},
    {"let_value, second", selects,
     [](work child, around) -> work {
         return ex::just(std::move(child)) | ex::let_value([](work& kept) { return std::move(kept); });
     }},
    {"let_error", selects,
     [](work child, around) -> work { return std::move(child) | ex::let_error(ex::just_error); }},
    {"let_stopped", selects,
     [](work child, around) -> work { return std::move(child) | ex::let_stopped(ex::just_stopped); }},
    {"stopped_as_optional", selects,
     [](work child, around) -> work {
         return std::move(child) | ex::stopped_as_optional |
                ex::then([](std::optional<int> item) { return item.value_or(stop_as_value); });
     }},
    {"stopped_as_error", selects,
     [](work child, around) -> work {
         return std::move(child) | ex::stopped_as_error(was_stopped{}) | ex::let_error(error_as_stop{});
     }},
    {"into_variant", selects,
     [](work child, around) -> work { return std::move(child) | ex::into_variant | ex::then(unwrap{}); }},
    {"bulk", selects,
     [](work child, around) -> work { return std::move(child) | ex::bulk(ex::seq, 2, do_nothing{}); }},
    {"bulk_chunked", selects | drops_at_stop,
     [](work child, around at) -> work {
         return std::move(child) | ex::continues_on(at.home) | ex::bulk_chunked(ex::par, 2, do_nothing{});
     }},
    {"bulk_unchunked", selects,
     [](work child, around) -> work {
         return std::move(child) | ex::bulk_unchunked(ex::seq, 2, do_nothing{});
     }},
    {"write_env", selects,
     [](work child, around) -> work {
         return ex::write_env(std::move(child), ex::prop{ex::get_domain, empty_domain{}});
     }},
    {"unstoppable", selects | ignores_stop,
     [](work child, around) -> work { return ex::unstoppable(std::move(child)); }},
    {"starts_on", selects,
     [](work child, around at) -> work { return ex::starts_on(at.home, std::move(child)); }},
    {"continues_on", selects | drops_at_stop,
     [](work child, around at) -> work { return std::move(child) | ex::continues_on(at.home); }},
    {"on", selects | drops_at_stop,
     [](work child, around at) -> work { return ex::on(at.home, std::move(child)); }},
    {"schedule_from", selects,
     [](work child, around) -> work { return ex::schedule_from(std::move(child)); }},
    {"affine", selects, [](work child, around) -> work { return ex::affine(std::move(child)); }},
    {"when_all", none, [](work child, around) -> work { return ex::when_all(std::move(child), ex::just()); }},
    {"when_all_with_variant", none,
     [](work child, around) -> work {
         return ex::when_all_with_variant(std::move(child)) | ex::then(unwrap{});
     }},
    {"task", none, [](work child, around) -> work { return awaiting(std::move(child)); }},
};

}  // namespace standard_columns
}  // namespace
