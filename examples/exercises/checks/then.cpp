#include <then.hpp>

#include <memory>

#include "check.hpp"

int main() {
    using namespace check;
    const auto twice = [](int number) { return 2 * number; };
    int calls = 0;
    const auto count = [&](int) { ++calls; };

    rule("the function's result is sent on");
    expect_completion(mine::then(mine::then(sends(5), twice), twice), "value 20");

    rule("a function that returns void sends no values");
    expect_completion(mine::then(sends(5), count), "value");
    expect(calls == 1, "the function should be called once");

    rule("an exception becomes an error");
    expect_completion(mine::then(sends(5), [](int) -> int { throw std::runtime_error("oops"); }),
                      "error oops");

    rule("errors and stopped pass by the function");
    expect_completion(mine::then(fails(3), count), "error 3");
    expect_completion(mine::then(stops(), count), "stopped");
    expect(calls == 1, "the function should only be called with values");

    rule("the child sees the receiver's stop token");
    expect_completion(mine::then(sends(5), twice), "stopped", stopped_token());

    rule("values are moved, not copied");
    auto boxed = mine::then(sends(5), [](int number) { return std::make_unique<int>(number); });
    expect_completion(mine::then(boxed, [](std::unique_ptr<int> box) { return *box; }), "value 5");
}
