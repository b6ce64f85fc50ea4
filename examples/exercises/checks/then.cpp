#include <then.hpp>

#include <memory>

#include "senders.hpp"

namespace {

struct needs_a_number {
    explicit needs_a_number(int given) : number(std::make_unique<int>(given)) {}
    std::unique_ptr<int> number;
};

}  // namespace

int main() {
    using namespace check;
    int calls = 0;
    const auto twice = [&](int number) { return ++calls, 2 * number; };
    const auto count = [&](int) { ++calls; };

    rule("the function's result is sent on, once, and nothing is touched afterwards");
    expect_completion(mine::then(mine::then(sends(5), twice), twice), "value 20");

    rule("a function that returns void sends no values");
    expect_completion(mine::then(sends(5), count), "value");

    rule("the function is called once");
    expect(std::exchange(calls, 0) == 3, "three functions should have been called, each of them once");

    rule("an exception is sent as the error, as it was thrown, and nothing else is sent");
    expect_completion(mine::then(sends(5), [](int) -> int { throw std::runtime_error("oops"); }),
                      "error oops");
    expect_completion(mine::then(sends(5), [](int) { throw std::logic_error("oops"); }), "error oops");

    rule("an exception of any type is caught, not only a std::exception");
    expect_completion(mine::then(sends(5), [](int) -> int { throw 7; }), "error 7");
    expect_completion(mine::then(sends(5), [](int) { throw 7; }), "error 7");

    rule("errors and stopped pass by the function");
    expect_completion(mine::then(fails(3), count), "error 3");
    expect_completion(mine::then(stops(), count), "stopped");
    expect(calls == 0, "the function should only be called with values");

    rule("the child sees the receiver's stop token, and decides whether to stop");
    expect_stop_to_be_left_to_child([&](scripted child) { return mine::then(child, twice); }, "value 10");

    rule("values are forwarded: rvalues are moved, and lvalues are left alone");
    auto boxed = mine::then(sends(5), [](int number) { return needs_a_number(number); });
    expect_completion(mine::then(boxed, [](needs_a_number box) { return *box.number; }), "value 5");
    std::string first = "one", second = "three";
    const auto length = [](std::string a, std::string b) {
        return static_cast<int>(a.append(b.append("")).size());
    };
    expect_completion(mine::then(lends{&first, &second}, length), "value 8");
    expect(first == "one" && second == "three", "a value that was only lent has been moved from");
}
