// Uses a connection_pool, and moves it to another server while it runs.
//
//     g++ -std=c++20 -O2 -pthread -Iinclude examples/services/pool/*.cpp -o pool_demo

#include <iostream>
#include <string>

#include "connection_pool.hpp"
#include "fake_network.hpp"

namespace {

ex::task<std::string> who_answers(connection_pool& pool) {
    const connection_pool::lease link = co_await pool.borrow();
    co_return co_await link->ask("who?");
}

ex::task<> use(connection_pool& pool, ex::watch<pool_config>& config) {
    std::string server = co_await who_answers(pool);
    std::cout << server << " answers\n";
    config.set(pool_config("second", 3));
    while (server == "first") server = co_await who_answers(pool);
    std::cout << server << " answers\n";
}

}  // namespace

int main() {
    fake_network network;
    ex::watch<pool_config> config{pool_config("first", 2)};
    connection_pool pool(network.dialer(), config);
    ex::sync_wait(pool.while_open(use(pool, config)));
    std::cout << network.open << " connections are left open\n";
}
