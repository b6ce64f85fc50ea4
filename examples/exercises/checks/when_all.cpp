#include <when_all.hpp>

#include "check.hpp"

namespace {

using namespace check;

void race(scripted left, scripted right, const std::string& wanted) {
    for (int round = 0; round < 20; ++round) {
        diary log;
        std::atomic<bool> gate = false;
        left.gate = right.gate = &gate;
        {
            auto operation = mine::when_all(left, right).connect(recorder{&log});
            operation.start();
            log.expect("");
            gate.store(true, std::memory_order_relaxed);
        }  // joins the children's threads
        log.expect(wanted);
    }
}

}  // namespace

int main() {
    rule("the values come in the order of the arguments");
    expect_completion(mine::when_all(sends(1), sends(2)), "value 1 2");
    expect_completion(mine::when_all(mine::when_all(sends(1), sends(2)), sends(3)), "value 1 2 3");

    rule("the first error wins");
    expect_completion(mine::when_all(sends(1), fails(2)), "error 2");
    expect_completion(mine::when_all(fails(1), sends(2)), "error 1");
    expect_completion(mine::when_all(fails(1), fails(2)), "error 1");

    rule("an error beats stopped, and stopped beats values");
    expect_completion(mine::when_all(stops(), fails(2)), "error 2");
    expect_completion(mine::when_all(fails(1), stops()), "error 1");
    expect_completion(mine::when_all(sends(1), stops()), "stopped");
    expect_completion(mine::when_all(stops(), sends(2)), "stopped");

    rule("children may complete at the same moment on different threads");
    race(sends(1), sends(2), "value 1 2");
    race(fails(7), fails(7), "error 7");
    race(stops(), fails(2), "error 2");
    race(stops(), stops(), "stopped");
}
