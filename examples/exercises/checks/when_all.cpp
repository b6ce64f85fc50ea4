#include "watched_std.hpp"
// The answer comes second, so that it uses those types.
#include <when_all.hpp>

#include "senders.hpp"

namespace {

using namespace check;

void right_first(scripted left, scripted right, const std::string& wanted) {
    remote first;
    remote second;
    const auto result = start(mine::when_all(left.later(second), right.later(first)));
    first.finish();
    expect(result->text.empty(), "it completed while a child was still running");
    second.finish();
    expect_result(result->text, wanted);
}

void race(scripted left, scripted right, const std::string& wanted) {
    turns::for_every_order([&] {
        remote one;
        remote other;
        const auto result = start(mine::when_all(left.later(one), right.later(other)));
        turns::run({[&] { one.finish(); }, [&] { other.finish(); }});
        expect_result(result->text, wanted);
    });
}

}  // namespace

int main() {
    rule("the values are sent once, in the order of the arguments, and nothing is touched afterwards");
    expect_completion(mine::when_all(sends(1), sends(2)), "value 1 2");
    expect_completion(mine::when_all(mine::when_all(sends(1), sends(2)), sends(3)), "value 1 2 3");
    right_first(sends(1), sends(2), "value 1 2");

    rule("it waits for both children, even if one fails or is stopped");
    right_first(sends(1), fails(2), "error 2");
    right_first(sends(1), stops(), "stopped");
    expect_completion(mine::when_all(fails(1), sends(2)), "error 1");
    expect_completion(mine::when_all(stops(), sends(2)), "stopped");

    rule("the first error wins");
    expect_completion(mine::when_all(fails(1), fails(2)), "error 1");
    right_first(fails(1), fails(2), "error 2");

    rule("an error beats stopped");
    expect_completion(mine::when_all(stops(), fails(2)), "error 2");
    expect_completion(mine::when_all(fails(1), stops()), "error 1");

    rule("a stop request is left to the children");
    expect_stop_to_be_left_to_child([](scripted child) { return mine::when_all(sends(1), child); },
                                    "value 1 5");

    rule("children may complete at the same moment on different threads");
    race(sends(1), sends(2), "value 1 2");
    race(stops(), stops(), "stopped");
    race(stops(), fails(2), "error 2");
    race(fails(1), sends(2), "error 1");

    rule("children may fail at the same moment, and only one error is kept");
    race(fails(7), fails(7), "error 7");
}
