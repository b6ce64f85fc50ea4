// flags: -fno-exceptions -fno-rtti
// sync_wait cannot throw an error here, and must not pass it off as a stop.
#include <ex/execution.hpp>

#include <cstdlib>
#include <exception>

int main() {
    std::set_terminate([] { std::_Exit(EXIT_SUCCESS); });
    ex::sync_wait(ex::from_callback<int>([](auto /*done*/) {}));
    return EXIT_FAILURE;
}
