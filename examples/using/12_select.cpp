#include <chrono>
#include <iostream>
#include <optional>
#include <string>

#include <ex/execution.hpp>

using namespace std::chrono_literals;

ex::task<> serve(ex::channel<std::string>& alarms, ex::channel<int>& orders) {
    const auto on_alarm = [](const std::optional<std::string>& alarm) {
        if (alarm) std::cout << "alarm: " << *alarm << '\n';
        return alarm.has_value();
    };
    const auto on_order = [](std::optional<int> order) {
        if (order) std::cout << "order " << *order << '\n';
        return order.has_value();
    };
    const auto on_silence = [] {
        std::cout << "nothing for 50 ms\n";
        return false;
    };

    bool goes_on = true;
    while (goes_on) {
        goes_on =
            co_await ex::when_any(alarms.next() | ex::then(on_alarm), orders.next() | ex::then(on_order),
                                  ex::sleep_for(50ms) | ex::then(on_silence));
    }
}

int main() {
    ex::channel<std::string> alarms{4};
    ex::channel<int> orders{4};
    ex::sync_wait(ex::when_all(orders.send(1), orders.send(2), alarms.send("fire")));
    ex::sync_wait(serve(alarms, orders));
}
