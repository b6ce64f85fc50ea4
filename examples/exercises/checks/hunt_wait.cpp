#include "watched_std.hpp"
// The answer comes second, so that it uses those types.
#include <hunt_wait.hpp>

#include "guarded.hpp"

namespace {

using namespace check;

void race(bool setter_is_late, bool waiter_destroys_it) {
    turns::for_every_order([&] {
        auto* event = guarded([] { return mine::event(); });
        cell is_setting;
        int result = 0;
        const auto set = [&] {
            if (setter_is_late) turns::let_others_sleep();
            result = 1;
            is_setting.set(1);
            event->set();
        };
        const auto wait = [&] {
            event->wait();
            expect(is_setting == 1 && result == 1, "wait() returned before set() was called");
            if (waiter_destroys_it) destroy(event);
        };
        turns::run({wait, set});
    });
}

}  // namespace

int main() {
    rule("wait() returns at once if set() came first");
    mine::event early;
    early.set();
    early.wait();

    rule("wait() sleeps until set() is called, even if it is woken for nothing");
    race(true, false);

    rule("set() may come at any moment of wait()");
    race(false, false);

    rule("the waiter may destroy the event as soon as wait() returns");
    race(false, true);
}
