#include <optional>

#include "model/operations.hpp"

namespace {
namespace control_model {

using model::expect;
using model::outcome;

MODEL("when_any: two children and a stop request race to be first", 1) {
    ex::inplace_stop_source outer;
    model::trigger left;
    model::trigger right;
    const bool stops = model::choose(2) == 1;
    const model::started any(ex::when_any(left.wait(), right.wait()), outer.get_token(), model::nothing_more);
    {
        const model::thread one([&] { left.fire(outcome::value); });
        const model::thread other([&] { right.fire(outcome::error); });
        if (stops) outer.request_stop();
    }
    expect(any.result() == outcome::value || any.result() == outcome::error ||
           (stops && any.result() == outcome::stopped));
}

MODEL("channel: an item reaches a cancelled call or the next one, never neither", 1) {
    ex::channel<model::plain*> items{1};
    ex::inplace_stop_source impatient;
    model::plain item;
    model::plain received;
    const auto receive = [&](ex::inplace_stop_token token) {
        const auto got = ex::sync_wait(items.next(), token);
        if (got && std::get<0>(*got)) received.add((*std::get<0>(*got))->get());
    };
    {
        const model::thread producer([&] {
            item.set(1);
            ex::sync_wait(items.send(&item));
            items.close();
        });
        const model::thread cancelled([&] { receive(impatient.get_token()); });
        const model::thread patient([&] { receive({}); });
        impatient.request_stop();
    }
    expect(received.get() == 1);
}

MODEL("semaphore: one permit excludes, and survives a cancelled waiter", 1) {
    ex::semaphore gate{1};
    ex::inplace_stop_source impatient;
    model::plain guarded;
    const auto enter = [&](ex::inplace_stop_token token) {
        if (const auto permit = ex::sync_wait(gate.acquire(), token)) guarded.add(1);
    };
    {
        const model::thread cancelled([&] { enter(impatient.get_token()); });
        const model::thread patient([&] { enter({}); });
        const model::thread requester([&] { impatient.request_stop(); });
        enter({});
    }
    expect(guarded.get() >= 2 && gate.available() == 1);
}

}  // namespace control_model
}  // namespace
