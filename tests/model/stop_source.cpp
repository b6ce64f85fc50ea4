#include "model/model.hpp"

namespace {
namespace stop_source_model {

using model::expect;

struct count_call {
    model::plain* calls;
    void operator()() const noexcept { calls->add(1); }
};

MODEL("stop source: one request wins, and the callback runs once", 2) {
    ex::inplace_stop_source source;
    model::plain calls;
    bool first_won = false;
    bool second_won = false;
    ex::detail::slot<ex::inplace_stop_callback<count_call>> callback;
    {
        const model::thread first([&] { first_won = source.request_stop(); });
        const model::thread second([&] { second_won = source.request_stop(); });
        callback.emplace(source.get_token(), count_call{&calls});
    }
    expect(first_won != second_won);
    expect(calls.get() == 1);
}

MODEL("stop source: whoever sees the request sees what came before it", 3) {
    ex::inplace_stop_source source;
    model::plain reason;
    const model::thread requester([&] {
        reason.set(1);
        source.request_stop();
    });
    if (source.get_token().stop_requested()) expect(reason.get() == 1);
    const ex::inplace_stop_callback callback(source.get_token(), [&] { expect(reason.get() == 1); });
}

MODEL("stop source: a callback's destructor waits for its call", 3) {
    ex::inplace_stop_source source;
    model::plain calls;
    model::plain other_calls;
    model::doomed<ex::inplace_stop_callback<count_call>> callback;
    callback.emplace(source.get_token(), count_call{&calls});
    const ex::inplace_stop_callback other(source.get_token(), count_call{&other_calls});
    {
        const model::thread requester([&] { source.request_stop(); });
        callback.destroy();
        calls.set(-1);
    }
    expect(calls.get() == -1 && other_calls.get() == 1);
}

MODEL("stop source: destroyed as soon as the request is seen", 3) {
    model::doomed<ex::inplace_stop_source> source;
    source.emplace();
    const model::thread requester([&] { source->request_stop(); });
    for (ex::detail::backoff waiting; !source->stop_requested();) waiting.pause();
    source.destroy();
}

MODEL("stop source: destroyed on another thread by what its last callback allows", 3) {
    struct hand_over {
        model::doomed<ex::inplace_stop_callback<hand_over>>* self;
        ex::detail::parker* owner;
        void operator()() const noexcept {
            ex::detail::parker* waiting = owner;
            self->destroy();
            waiting->unpark();
        }
    };
    model::doomed<ex::inplace_stop_source> source;
    model::doomed<ex::inplace_stop_callback<hand_over>> callback;
    ex::detail::parker owner;
    callback.emplace(source.emplace().get_token(), hand_over{&callback, &owner});
    const model::thread requester([&] { source->request_stop(); });
    owner.park();
    source.destroy();
}

using listener = ex::detail::inplace_listener<count_call>;

/// Registers and drops `count` callbacks. The second of them puts the slot in the source's list.
void wait_through(ex::detail::stop_slot& slot, ex::inplace_stop_token token, unsigned count) {
    for (; count != 0; --count) {
        model::plain calls;
        model::doomed<listener> callback;
        callback.emplace().emplace(token, {&calls}, &slot);
        callback.destroy();
        expect(calls.get() <= 1);
    }
}

MODEL("stop slot: a request reaches the present wait once, and sees what came before that", 2) {
    ex::inplace_stop_source source;
    ex::detail::stop_slot slot;
    slot.choose_for(source.get_token());
    model::plain calls;
    listener callback;
    {
        const model::thread requester([&] { source.request_stop(); });
        wait_through(slot, source.get_token(), model::choose(3));
        calls.set(0);
        callback.emplace(source.get_token(), {&calls}, &slot);
    }
    expect(calls.get() == 1);
}

MODEL("stop slot: its callback and then itself are destroyed during a request", 3) {
    ex::inplace_stop_source source;
    model::doomed<ex::detail::stop_slot> slot;
    ex::detail::stop_slot& own = *slot.emplace().choose_for(source.get_token());
    wait_through(own, source.get_token(), 1 + model::choose(2));
    const model::thread requester([&] { source.request_stop(); });
    wait_through(own, source.get_token(), 1);
    slot.destroy();
}

MODEL("stop slot: two waits at once each hear the request", 2) {
    ex::inplace_stop_source source;
    ex::detail::stop_slot slot;
    slot.choose_for(source.get_token());
    wait_through(slot, source.get_token(), 1 + model::choose(2));
    model::plain calls[2];
    listener callbacks[2];
    {
        const model::thread first([&] { callbacks[0].emplace(source.get_token(), {&calls[0]}, &slot); });
        const model::thread second([&] { callbacks[1].emplace(source.get_token(), {&calls[1]}, &slot); });
        source.request_stop();
    }
    expect(calls[0].get() == 1 && calls[1].get() == 1);
}

}  // namespace stop_source_model
}  // namespace
