#include <hunt_join.hpp>

#include <array>
#include <numeric>
#include <vector>

#include "check.hpp"

int main() {
    check::rule("of children on different threads exactly one is last, and it sees what the others wrote");
    for (int round = 0; round < 20; ++round) {
        std::array<int, 4> results = {};
        mine::roll_call children(static_cast<int>(results.size()));
        check::diary log;
        std::vector<std::jthread> threads;
        threads.reserve(results.size());
        for (int& result : results) {
            threads.emplace_back([&, own = &result] {
                *own = 1;
                if (children.arrive())
                    log.write("sum " + std::to_string(std::reduce(results.begin(), results.end())));
            });
        }
        threads.clear();
        log.expect("sum 4");
    }
}
