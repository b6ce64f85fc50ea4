// task_local.
#include "support/support.hpp"

#include <ex/extras.hpp>

#include <memory>
#include <string>
#include <vector>

namespace {
namespace task_local_test {

using test::run;
using number = ex::any_sender<ex::set_value_t(int), ex::set_error_t(std::exception_ptr), ex::set_stopped_t()>;

constexpr ex::task_local<int> id, other_id;

/// Zero stands for no value.
auto read(const ex::task_local<int>& variable = id) {
    return variable.get() | ex::then([](const int* value) noexcept { return value != nullptr ? *value : 0; });
}

ex::task<int> read_at_depth(int depth) {
    if (depth != 0) co_return co_await read_at_depth(depth - 1);
    const int* value = co_await id.get();
    co_return value != nullptr ? *value : 0;
}

TEST_CASE("a task_local is null outside its with, and an inner with hides an outer one") {
    CHECK(run(read()) == "value(0)");
    CHECK(run(read() | other_id.with(1)) == "value(0)");
    CHECK(run(ex::when_all(read() | id.with(2), read(), read(other_id) | id.with(3)) | id.with(1) |
              other_id.with(4)) == "value(2, 1, 4)");
}

TEST_CASE("a task_local's value need not be copyable, and lives as long as its with") {
    static const ex::task_local<std::unique_ptr<test::counted>> owned;
    const test::census values;
    CHECK(run(owned.get() | ex::then([](const auto* held) { return (*held)->value(); }) |
              owned.with(std::make_unique<test::counted>(5))) == "value(5)");
    CHECK(values.alive() == 0);
}

struct with_codes {
    using error_types = ex::completion_signatures<ex::set_error_t(std::exception_ptr), ex::set_error_t(int)>;
};

TEST_CASE("a task_local follows tasks of any kind, on the direct path too") {
    ex::thread_pool pool{2};
    const auto workers = pool.get_scheduler();
    const auto of_its_own_kind = []() -> ex::task<int, with_codes> { co_return co_await read_at_depth(1); };
    const auto all = [&]() -> ex::task<std::vector<int>> {
        const auto [here, there] =
            co_await ex::when_all(read_at_depth(2), ex::starts_on(workers, read_at_depth(2)));
        const int inner = co_await (read_at_depth(1) | id.with(8));
        const int own_kind = co_await of_its_own_kind();
        const int erased = co_await number(read_at_depth(100));
        co_return std::vector{here, there, inner, own_kind, erased};
    };
    CHECK(test::describe(ex::sync_wait(all() | id.with(7))) == "([7, 7, 8, 7, 7])");
    CHECK(test::describe(ex::sync_wait(ex::starts_on(workers, all()) | id.with(6))) == "([6, 6, 8, 6, 6])");
}

TEST_CASE("a generator sees the task_local of the read that is waiting") {
    auto ids = []() -> ex::generator<int> {
        for (;;) co_yield co_await read_at_depth(0);
    }();
    CHECK(test::describe(ex::sync_wait(ids.next() | id.with(1))) == "(1)");
    CHECK(test::describe(ex::sync_wait(ids.next() | id.with(2))) == "(2)");
}

TEST_CASE("a nursery's children see what its with_scope sees, and shared work sees nothing") {
    const auto body = [](ex::nursery& scope) {
        const auto spawn = [scope] { return scope.spawn_future(read_at_depth(0)); };
        return ex::just() | ex::let_value(spawn) | id.with(2);
    };
    CHECK(ex::sync_wait(ex::with_scope(body) | id.with(1)) == std::tuple(1));
    CHECK(ex::sync_wait(ex::share(read_at_depth(0)) | id.with(1)) == std::tuple(0));
}

}  // namespace task_local_test
}  // namespace
