#include <chrono>
#include <iostream>
#include <thread>

#include <ex/extras.hpp>

using namespace std::chrono_literals;

ex::task<> search() {
    for (;;) co_await ex::check_stop();  // stands for a long computation
}

ex::task<> search_until(ex::inplace_stop_token cancelled) {
    const auto outcome = co_await ex::as_result(search() | ex::stop_when(cancelled));
    std::cout << (outcome.is_stopped() ? "the search was cancelled\n" : "the search has ended\n");
}

int main() {
    ex::inplace_stop_source button;
    std::thread user([&] {
        std::this_thread::sleep_for(10ms);
        button.request_stop();
    });
    ex::sync_wait(search_until(button.get_token()));
    user.join();

    ex::sync_wait(ex::with_scope([](ex::nursery& scope) -> ex::task<> {
        scope.spawn(ex::sleep_for(1h) |
                    ex::upon_stopped([] { std::cout << "the reminder was cancelled\n"; }));
        co_await ex::sleep_for(10ms);
        scope.request_stop();
    }));
}
