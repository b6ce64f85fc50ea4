#include <chrono>
#include <iostream>
#include <string>
#include <utility>

#include <ex/execution.hpp>

using namespace std::chrono_literals;

ex::task<> save(std::string name) {
    co_await ex::sleep_for(1ms);
    std::cout << "saved " << name << '\n';
}

int main() {
    auto work = ex::just(std::string("the report")) | ex::let_value(save);
    ex::sync_wait(std::move(work));

    int served = 0;  // before the with_scope, since the children use it
    ex::sync_wait(ex::with_scope([&](ex::nursery& scope) {
        for (int client = 1; client <= 3; ++client) {
            scope.spawn([&served, client]() -> ex::task<> {
                co_await ex::sleep_for(client * 10ms);
                std::cout << "served client " << client << '\n';
                ++served;
            });
        }
    }));
    std::cout << served << " in all\n";
}
