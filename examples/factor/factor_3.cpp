// Chapter 3 of "Using ex": errors.
#include <exception>
#include <iostream>
#include <stdexcept>
#include <string>
#include <utility>

#include <ex/execution.hpp>

#include "factors.hpp"

ex::sender auto factorise_on(ex::scheduler auto workers, std::string text) {
    return ex::schedule(workers) | ex::then([text = std::move(text)] { return parse_number(text); }) |
           ex::then(factors_of);
}

std::string explain(const std::exception_ptr& error) {
    try {
        std::rethrow_exception(error);
    } catch (const std::invalid_argument& reason) {
        return reason.what();
    }
}

int main() {
    ex::thread_pool pool;
    const auto workers = pool.get_scheduler();

    try {
        ex::sync_wait(ex::when_all(factorise_on(workers, "42"), factorise_on(workers, "twelve")));
    } catch (const std::invalid_argument& reason) {
        std::cout << "both failed: " << reason.what() << '\n';
    }

    auto good = factorise_on(workers, "42") | ex::upon_error(explain);
    auto bad = factorise_on(workers, "twelve") | ex::upon_error(explain);
    auto [first, second] = ex::sync_wait(ex::when_all(good, bad)).value();
    std::cout << "42: " << first << "\ntwelve: " << second << '\n';
}
