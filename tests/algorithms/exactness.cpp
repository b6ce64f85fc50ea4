// What holds for every adaptor: it adds no error and no `noexcept(false)` of its own, and needs no copy.
#include "support/support.hpp"

#include <memory>
#include <string>

namespace {
namespace exactness_test {

using owned = std::unique_ptr<int>;
using source = decltype(ex::just(owned{}));
using environment = ex::prop<ex::get_start_scheduler_t, ex::inline_scheduler>;

constexpr ex::inline_scheduler here;
constexpr auto nothing = [](auto&&...) noexcept {};
constexpr auto same = [](owned value) noexcept { return value; };
constexpr auto send = [](owned& value) noexcept { return ex::just(std::move(value)); };
constexpr auto send_none = [](auto&...) noexcept { return ex::just(owned{}); };

/// Applies `adapt` to a move-only value inside a let_value, which declares an error if connecting can throw.
template <class Adapt>
std::string through(Adapt adapt) {
    auto work = ex::just(std::make_unique<int>(1)) |
                ex::let_value([adapt](owned& value) noexcept { return adapt(ex::just(std::move(value))); });
    static_assert(
        std::is_same_v<ex::error_types_of_t<decltype(work), environment, test::list>, test::list<>>);
    static_assert(!std::is_copy_constructible_v<std::invoke_result_t<Adapt, source>>);
    return test::run(std::move(work), environment{});
}

template <class Closure>
std::string through_closure(Closure closure) {
    static_assert(std::is_nothrow_invocable_v<const Closure&, source>);
    return through(closure);
}

TEST_CASE("no adaptor adds an error, or a copy, where nothing can throw",
          "[exec.snd.general][exec.connect]") {
    CHECK(through_closure(ex::then(same) | ex::upon_error(nothing) | ex::upon_stopped(nothing)) ==
          "value(1)");
    CHECK(through_closure(ex::let_value(send) | ex::let_error(send_none) | ex::let_stopped(send_none)) ==
          "value(1)");
    CHECK(through_closure(ex::bulk(ex::par, 2, nothing) | ex::bulk_unchunked(ex::seq, 2, nothing)) ==
          "value(1)");
    CHECK(through_closure(ex::continues_on(here) | ex::affine) == "value(1)");
    CHECK(through_closure(ex::on(here, ex::then(same))) == "value(1)");
    CHECK(through_closure(ex::unstoppable | ex::write_env(test::user_env{}) | ex::stopped_as_error(1)) ==
          "value(1)");
    CHECK(through_closure(ex::stopped_as_optional | ex::into_variant) == "value((1))");
    CHECK(through([](source child) noexcept {
              return ex::on(here, ex::starts_on(here, std::move(child)));
          }) == "value(1)");
    CHECK(through([](source child) noexcept {
              return ex::when_all_with_variant(ex::when_all(std::move(child), ex::just(2)));
          }) == "value((1, 2))");
}

TEST_CASE("nor do scopes and the pool", "[exec.snd.general][exec.connect]") {
    ex::thread_pool pool{1};
    ex::counting_scope scope;
    const auto workers = pool.get_scheduler();
    const auto token = scope.get_token();
    CHECK(through(ex::associate(token)) == "value(1)");
    CHECK(through([token](source child) { return ex::spawn_future(std::move(child), token); }) == "value(1)");
    CHECK(through_closure(ex::on(workers, ex::bulk(ex::par, 2, nothing))) == "value(1)");
    CHECK(through_closure(ex::continues_on(ex::task_scheduler{workers}) | ex::affine) == "value(1)");
    ex::sync_wait(scope.join());
}

}  // namespace exactness_test
}  // namespace
