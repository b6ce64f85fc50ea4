#include "model/operations.hpp"

namespace {
namespace when_all_model {

using model::expect;
using model::outcome;

outcome any_outcome() noexcept { return static_cast<outcome>(1 + model::choose(3)); }

MODEL("when_all: the last child to arrive sees every result", 2) {
    model::trigger left;
    model::trigger right;
    const outcome of_left = any_outcome();
    const outcome of_right = any_outcome();
    const model::started all(ex::when_all(left.wait(), right.wait()), {}, model::nothing_more);
    {
        const model::thread other([&] { left.fire(of_left); });
        right.fire(of_right);
    }
    // An error is lost only if its child was stopped first, by the other's stop.
    const bool failed = of_left == outcome::error || of_right == outcome::error;
    const bool stopped = of_left == outcome::stopped || of_right == outcome::stopped;
    if (failed) {
        expect(all.result() == outcome::error || (stopped && all.result() == outcome::stopped));
    } else {
        expect(all.result() == (stopped ? outcome::stopped : outcome::value));
    }
}

MODEL("when_all: a relayed stop races the last child and the operation's end", 2) {
    ex::inplace_stop_source outer;
    model::trigger left;
    model::trigger right;
    const outcome of_left = any_outcome();
    const model::started all(ex::when_all(left.wait(), right.wait()), outer.get_token(), model::nothing_more);
    {
        const model::thread other([&] { left.fire(of_left); });
        outer.request_stop();
    }
    expect(all.result() == outcome::stopped || (all.result() == outcome::error && of_left == outcome::error));
}

MODEL("when_all: a stop races start, through two relays", 1) {
    ex::inplace_stop_source outer;
    model::trigger left;
    model::trigger right;
    const auto work = ex::when_all(ex::when_all(left.wait()), right.wait());
    ex::detail::slot<model::started<std::remove_const_t<decltype(work)>, decltype(model::nothing_more)>> all;
    {
        const model::thread requester([&] { outer.request_stop(); });
        const model::thread other([&] { right.fire(outcome::value); });
        all.emplace(work, outer.get_token(), model::nothing_more);
    }
    expect(all->result() == outcome::stopped);
}

}  // namespace when_all_model
}  // namespace
