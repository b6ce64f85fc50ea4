// Where a task differs from the draft's: its declared errors, its Environment, and assignment.
#include "support/support.hpp"

#include <memory>
#include <stdexcept>
#include <system_error>

namespace {
namespace declared_errors_test {

template <class... Errors>
struct declaring {
    using error_types = ex::completion_signatures<ex::set_error_t(Errors)...>;
};

template <class T, class Environment>
std::string run(ex::task<T, Environment> work) {
    return test::run(std::move(work), ex::prop{ex::get_start_scheduler, ex::inline_scheduler{}});
}

using coded = ex::task<int, declaring<int, std::error_code>>;

coded fail_at_depth(int depth) {
    if (depth != 0) co_return co_await fail_at_depth(depth - 1);
    co_await ex::just_error(std::make_error_code(std::errc::operation_not_permitted));
    co_return 0;
}

TEST_CASE("an awaited error that a task declares passes up as that error") {
    CHECK(run(fail_at_depth(3)) == "error(code 1)");
    CHECK(run([]() -> coded { co_return co_await ex::just_error(4), 0; }()) == "error(4)");
}

TEST_CASE("a declared error can still be caught, and passes up if it is thrown on") {
    const auto catching = [](bool throws_on) -> coded {
        try {
            co_await ex::just_error(4);
        } catch (int caught) {
            if (throws_on) throw;
            co_return caught + 1;
        }
        co_return 0;
    };
    CHECK(run(catching(false)) == "value(5)");
    CHECK(run(catching(true)) == "error(4)");
}

TEST_CASE("an error that the body throws, or does not declare, stays an exception") {
    const auto work = [](int step) -> ex::task<void, declaring<std::exception_ptr, int>> {
        if (step == 0) co_await ex::just_error(1);
        if (step == 1) co_await ex::just_error(std::runtime_error("other"));
        if (step == 2) throw 2;  // NOLINT: a number is all that the test needs
        try {
            co_await ex::just_error(3);
        } catch (int) {
            throw std::runtime_error("instead");
        }
    };
    CHECK(run(work(0)) == "error(1)");
    CHECK(run(work(1)) == "error(thrown other)");
    CHECK(run(work(2)) == "error(thrown 2)");
    CHECK(run(work(3)) == "error(thrown instead)");
}

TEST_CASE("the error of a channel passes up too") {
    ex::channel<int> items{1};
    items.close();
    const auto send = [&]() -> ex::task<void, declaring<ex::channel_closed_error>> {
        co_await items.send(1);
    };
    bool is_heard = false;
    ex::sync_wait(send() |
                  ex::upon_error([&](const ex::channel_closed_error&) noexcept { is_heard = true; }));
    CHECK(is_heard);
}

struct takes_any_environment {
    explicit takes_any_environment(const auto& outer) noexcept
        : colour(test::or_zero<test::get_colour>{}(outer)) {}
    [[nodiscard]] int query(test::user_query<true> /*ask*/) const noexcept { return colour; }
    int colour;
};

struct asks_for_its_own : takes_any_environment {
    using takes_any_environment::takes_any_environment;
    template <class Outer>
    using env_type = ex::env<>;
};

template <class Environment>
ex::task<int, Environment> colour() {
    co_return co_await ex::read_env(test::get_colour);
}

TEST_CASE("a task's Environment is offered the receiver's environment first, unless it has an env_type") {
    CHECK(ex::sync_wait(ex::write_env(colour<takes_any_environment>(), test::user_env{})) == std::tuple(1));
    CHECK(ex::sync_wait(ex::write_env(colour<asks_for_its_own>(), test::user_env{})) == std::tuple(0));
}

TEST_CASE("assigning to a task destroys the coroutine that it held") {
    const auto holding = [](test::counted value) -> ex::task<int> { co_return value.value(); };
    const test::census values;
    ex::task<int> work = holding(test::counted(1));
    work = holding(test::counted(2));
    CHECK(values.alive() == 1);
    ex::task<int>& same = work;
    work = std::move(same);
    const std::string kept = run(std::move(work));
    work = holding(test::counted(3));
    const std::string assigned = run(std::move(work));
    CHECK((kept == "value(2)" && assigned == "value(3)"));
}

}  // namespace declared_errors_test
}  // namespace
