#include "watched_std.hpp"
// The answer comes second, so that it uses those types.
#include <hunt_join.hpp>

#include <array>

#include "guarded.hpp"

namespace {

using namespace check;

enum class last_child { only_counts, reads_results, destroys_it };

void race(last_child behaviour) {
    turns::for_every_order([&] {
        auto* children = guarded([] { return mine::roll_call(3); });
        std::array<int, 3> results = {};
        cell lasts;
        const auto child = [&](std::size_t index) {
            results[index] = 1;
            if (!children->arrive()) return;
            lasts.add_one();
            expect(lasts == 1, "two children were both told that they were the last");
            if (behaviour == last_child::reads_results)
                expect(results[0] + results[1] + results[2] == 3, "the last child was not the last");
            if (behaviour == last_child::destroys_it) destroy(children);
        };
        turns::run({[&] { child(0); }, [&] { child(1); }, [&] { child(2); }});
        expect(lasts == 1, "no child was told that it was the last");
    });
}

}  // namespace

int main() {
    rule("on one thread, only the last child is told so");
    for (const int size : {1, 2, 300}) {
        mine::roll_call children(size);
        for (int number = 1; number <= size; ++number)
            expect(children.arrive() == (number == size), "the wrong child was told that it was the last");
    }

    rule("of children on different threads, exactly one is the last");
    race(last_child::only_counts);

    rule("the last child sees what the others wrote");
    race(last_child::reads_results);

    rule("the last child may destroy the roll_call");
    race(last_child::destroys_it);
}
