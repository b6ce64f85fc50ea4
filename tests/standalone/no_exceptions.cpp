// flags: -fno-exceptions -fno-rtti
#include <ex/execution.hpp>

#include <atomic>
#include <system_error>

#include "support/expect.hpp"

namespace {

struct with_codes {
    using error_types = ex::completion_signatures<ex::set_error_t(std::errc)>;
};

ex::task<int, with_codes> half(int n) {
    if (n % 2 != 0) co_yield ex::with_error{std::errc::invalid_argument};
    co_return co_await ex::just(n / 2);
}

}  // namespace

int main() {
    ex::thread_pool pool{2};
    const auto workers = pool.get_scheduler();
    const auto minus_one = [](auto&&...) noexcept { return -1; };
    std::atomic<int> calls{0};

    const auto result = ex::sync_wait(ex::when_all(
        ex::starts_on(workers, half(8)) | ex::upon_error(minus_one), half(7) | ex::upon_error(minus_one),
        ex::just(2) | ex::on(workers, ex::bulk(ex::par, 100, [&](int, int) { ++calls; })) |
            ex::let_value([](int n) { return ex::just(n + 1); }),
        ex::just_stopped() | ex::continues_on(ex::get_parallel_scheduler()) | ex::upon_stopped(minus_one)));
    test::expect(result == std::tuple{4, -1, 3, -1} && calls == 100, "values, errors and stopped all arrive");

    ex::counting_scope scope;
    ex::spawn(ex::schedule(workers) | ex::then([&]() noexcept { ++calls; }), scope.get_token());
    const auto future = ex::sync_wait(ex::spawn_future(ex::just(5), scope.get_token()));
    ex::sync_wait(scope.join());
    test::expect(future == std::tuple{5} && calls == 101, "scopes work");
}
