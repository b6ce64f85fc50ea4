// The three steps that all work goes through, taken by hand: describe, connect, start.

#include <exception>
#include <iostream>
#include <stdexcept>
#include <stop_token>
#include <utility>

#include <ex/execution.hpp>

struct announcer {
    void set_value(int litres) noexcept { std::cout << "  value: " << litres << " litres\n"; }
    void set_error(std::exception_ptr) noexcept { std::cout << "  error\n"; }
    void set_stopped() noexcept { std::cout << "  stopped\n"; }
    std::stop_token get_stop_token() const noexcept { return {}; }
};

template <class Sender>
void run(Sender sender) {
    auto operation = std::move(sender).connect(announcer{});
    std::cout << "connected\n";
    operation.start();
}

int main() {
    const auto volume = [](int width, int depth, int height) {
        std::cout << "  multiplying\n";
        return width * depth * height;
    };
    auto tank = ex::just(3, 4, 5) | ex::then(volume);
    std::cout << "described\n";
    run(std::move(tank));

    run(ex::just_error(std::make_exception_ptr(std::runtime_error("the tank leaks"))));
    run(ex::just_stopped());
}
