// The algorithms together: read a plan, look up two prices at once, and fall back if anything fails.

#include <exception>
#include <iostream>
#include <map>
#include <string>
#include <utility>

#include <ex/execution.hpp>

struct trip {
    std::string out;
    std::string home;
};

trip read_plan(const std::string& line) {
    const std::size_t comma = line.find(',');
    return {line.substr(0, comma), comma == std::string::npos ? "" : line.substr(comma + 1)};
}

/// Fails for a way of travelling that is not on the list.
ex::sender auto fetch_fare(ex::scheduler auto scheduler, const std::string& by) {
    static const std::map<std::string, int> fares = {{"train", 48}, {"ferry", 31}};
    return ex::schedule(scheduler) | ex::then([&by] { return fares.at(by); });
}

// clang-format off
ex::sender auto quote(ex::scheduler auto scheduler, std::string line) {
    return ex::schedule(scheduler)
        | ex::then([line = std::move(line)] { return read_plan(line); })
        | ex::let_value([scheduler](const trip& plan) {
              return ex::when_all(fetch_fare(scheduler, plan.out), fetch_fare(scheduler, plan.home));
          })
        | ex::let_error([](std::exception_ptr) { return ex::just(100, 100); });
}
// clang-format on

int main() {
    ex::thread_pool pool{2};
    for (const char* line : {"train,ferry", "train,airship"}) {
        auto [out, home] = ex::sync_wait(quote(pool.get_scheduler(), line)).value();
        std::cout << line << ": " << out << " out, " << home << " home\n";
    }
}
