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

/// Writes a mark, for a call that is about to send its address.
model::plain* marked(model::plain& item) noexcept {
    item.set(1);
    return &item;
}

/// Reads from either channel, and counts the items.
auto select(ex::channel<model::plain*>& left, ex::channel<model::plain*>& right, model::plain& received) {
    return ex::when_any(left.next(), right.next()) |
           ex::then([&](std::optional<model::plain*> item) noexcept { received.add((*item)->get()); });
}

MODEL("claim: two senders race to serve one select, and the loser's item stays in its channel", 1) {
    ex::channel<model::plain*> left{1}, right{1};
    model::plain items[2], received;
    const model::started reader(select(left, right, received), {}, model::nothing_more);
    {
        const model::thread one([&] { ex::sync_wait(left.send(marked(items[0]))); });
        ex::sync_wait(right.send(marked(items[1])));
    }
    expect(reader.result() == outcome::value && received.get() == 1);
    const model::started second(select(left, right, received), {}, model::nothing_more);
    expect(received.get() == 2);
}

MODEL("claim: two senders race to meet one select on unbuffered channels, and the loser goes on waiting", 1) {
    ex::channel<model::plain*> left{0}, right{0};
    model::plain items[2], first, second;
    const model::started reader(select(left, right, first), {}, model::nothing_more);
    {
        const model::thread one([&] { ex::sync_wait(left.send(marked(items[0]))); });
        ex::sync_wait(ex::when_all(right.send(marked(items[1])), select(left, right, second)));
    }
    expect(first.get() == 1 && second.get() == 1);
}

MODEL("claim: two selects that meet on two unbuffered channels hand over one item", 1) {
    ex::channel<model::plain*> left{0}, right{0};
    model::plain item, sent, received;
    model::plain* const payload = marked(item);
    const auto count = ex::then([&]() noexcept { sent.add(1); });
    {
        const model::thread writer(
            [&] { ex::sync_wait(ex::when_any(right.send(payload) | count, left.send(payload) | count)); });
        ex::sync_wait(select(left, right, received));
    }
    expect(sent.get() == 1 && received.get() == 1);
}

MODEL("claim: a permit and another child race, and the permit is taken only if it wins", 1) {
    ex::semaphore gate{1};
    auto held = ex::sync_wait(gate.acquire());
    model::trigger other;
    model::plain permits_seen, permits_won;
    const auto take = gate.acquire() | ex::then([&](ex::semaphore::permit) noexcept { permits_seen.add(1); });
    const auto count = ex::then([&](auto... payload) noexcept { permits_won.add(sizeof...(payload) == 0); });
    const model::started race(ex::when_any(ex::when_any(take), other.wait()) | count, {},
                              model::nothing_more);
    {
        const model::thread one([&] { other.fire(outcome::value); });
        held.reset();
    }
    expect(permits_seen.get() == permits_won.get() && gate.available() == 1);
}

MODEL("claim: a rival that is refused is still heard, if the holder waits anew", 1) {
    ex::channel<model::plain*> left{1}, right{1};
    model::plain items[2], received;
    const auto refuse = ex::filter([](model::plain* /*item*/) noexcept { return false; });
    auto refused = left | refuse;
    const auto count =
        ex::then([&](std::optional<model::plain*> item) noexcept { received.add((*item)->get()); });
    const model::started race(ex::when_any(refused.next(), right.next()) | count, {}, model::nothing_more);
    {
        const model::thread one([&] { ex::sync_wait(left.send(marked(items[0]))); });
        ex::sync_wait(right.send(marked(items[1])));
    }
    expect(race.result() == outcome::value && received.get() == 1);
}

MODEL("when_all: a value that arrives as a sibling fails is destroyed once, before the others end", 2) {
    struct resource {
        explicit resource(model::plain* count) noexcept : releases(count) {}
        resource(resource&& other) noexcept : releases(std::exchange(other.releases, nullptr)) {}
        ~resource() {
            if (releases != nullptr) releases->add(1);
        }
        model::plain* releases;
    };
    model::trigger good, bad, slow;
    model::plain releases;
    const auto make = ex::then([&](model::plain* /*payload*/) noexcept { return resource(&releases); });
    const auto drop = ex::then([](auto&&...) noexcept {});
    const model::started all(
        ex::when_all(ex::unstoppable(good.wait()) | make, bad.wait(), ex::unstoppable(slow.wait())) | drop,
        {}, model::nothing_more);
    {
        const model::thread one([&] { good.fire(outcome::value); });
        bad.fire(outcome::error);
    }
    expect(releases.get() == 1);
    slow.fire(outcome::value);
}

}  // namespace control_model
}  // namespace
