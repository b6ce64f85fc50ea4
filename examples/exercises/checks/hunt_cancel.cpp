#include <hunt_cancel.hpp>

#include "check.hpp"

int main() {
    using namespace check;
    mine::tally counts;
    const auto counted = [&](scripted child) { return mine::counted<scripted>{child, &counts}; };

    rule("completions are counted and passed on");
    expect_completion(counted(sends(1)), "value 1");
    expect_completion(counted(fails(2)), "error 2");
    expect_completion(counted(stops()), "stopped");
    expect(counts.values == 1 && counts.errors == 1 && counts.stops == 1, "the tally is off");

    rule("work that is cancelled ends as stopped");
    expect_completion(counted(sends(1)), "stopped", stopped_token());
}
