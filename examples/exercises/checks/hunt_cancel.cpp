#include <hunt_cancel.hpp>

#include "senders.hpp"

int main() {
    using namespace check;
    mine::tally counts;
    const auto counted = [&](scripted child) { return mine::counted<scripted>{child, &counts}; };

    rule("each completion is passed on, once, and nothing is touched afterwards");
    expect_completion(counted(sends(1)), "value 1");
    expect_completion(counted(fails(2)), "error 2");
    expect_completion(counted(stops()), "stopped");

    rule("each completion is counted");
    expect(counts.values == 1 && counts.errors == 1 && counts.stops == 1, "the tally is off");

    rule("the child sees the receiver's stop token, and decides whether to stop");
    expect_stop_to_be_left_to_child(counted, "value 5");

    rule("the child is started even after a stop request, and hears of it");
    std::stop_source source;
    source.request_stop();
    remote child;
    const auto result = start(counted(fails(2).later(child)), source.get_token());
    expect(child.token.stop_requested(), "the stop request did not reach the child");
    child.finish();
    expect_result(result->text, "error 2");
}
