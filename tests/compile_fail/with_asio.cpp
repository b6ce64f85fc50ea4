// Mistakes with <ex/asio.hpp>.
#include <exception>
#include <functional>
#include <optional>

#include <ex/asio.hpp>

constexpr auto ignore_all = [](auto&&... /*results*/) {};

// case: async_run_lacks_its_token
void async_run_lacks_its_token() {
#ifdef MISTAKE  // error: then_a_completion_token
    ex::async_run(ex::just());
#else
    ex::async_run(ex::just(), ignore_all);
#endif
}

// case: async_run_of_several_kinds
void async_run_of_several_kinds() {
    const auto work = ex::just() | ex::then([] {}) | ex::upon_error([](const auto&) { return 1; });
#ifdef MISTAKE  // error: a_handler_takes_one_kind
    ex::async_run(work, ignore_all);
#else
    ex::async_run(work | ex::then(ignore_all), ignore_all);
#endif
}

// case: async_run_has_no_default_value
void async_run_has_no_default_value(int& number) {
#ifdef MISTAKE  // error: send_this_in_a_std_optional
    ex::async_run(ex::just(std::ref(number)), ignore_all);
#else
    ex::async_run(ex::just(std::optional(std::ref(number))), ignore_all);
#endif
}

// case: a_task_awaits_a_coroutine_of_asio
struct like_an_asio_awaitable {  // Asio 1.22 has none under a newer clang
    using executor_type = int;
    static bool await_ready();
};
ex::task<> a_task_awaits_a_coroutine_of_asio() {
#ifdef MISTAKE  // error: give_it_to_co_spawn
    co_await like_an_asio_awaitable{};
#else
    co_await ex::just();
#endif
}
