// Compiled to assembly by same_instructions.cmake, which compares the two functions.
#include <utility>

#include <ex/execution.hpp>

int multiply(int left, int right) noexcept;
int increment(int value) noexcept;
void consume(int value) noexcept;

namespace {

struct consumer {
    using receiver_concept = ex::receiver_tag;
    static void set_value(int value) noexcept { consume(value); }
};

}  // namespace

extern "C" void direct_calls() noexcept { consume(increment(multiply(6, 7))); }

extern "C" void sender_pipeline() noexcept {
    auto work = ex::just(6, 7) |
                ex::then([](int left, int right) noexcept { return multiply(left, right); }) |
                ex::then([](int value) noexcept { return increment(value); });
    auto operation = ex::connect(std::move(work), consumer{});
    ex::start(operation);
}
