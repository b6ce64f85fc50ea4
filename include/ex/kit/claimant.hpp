// Taking the claim of a when_any, for an operation whose result is ready and can wait: a timer that is due,
// or a stream's next item.
#pragma once

#include <utility>

#include <ex/core/completions.hpp>
#include <ex/kit/claim.hpp>
#include <ex/kit/return_trip.hpp>

namespace ex::detail {

/// A member of such an operation. `Env` is that of its receiver, and `Then` is a function of one bool.
template <class Env, class Scheduler, class Then>
struct claimant {
    /// Calls `then(true)` once it has the claim, or `then(false)` if the race is lost. If it has to wait for
    /// that, the call is made on the scheduler `place()`. Outside a race there is nothing to do or to store.
    template <class Receiver, class Place>
    EX_INLINE static void take(const Receiver& /*receiver*/, Place /*place*/, Then then) noexcept {
        then(true);
    }
};

template <answers<get_claim_t> Env, class Scheduler, class Then>
class claimant<Env, Scheduler, Then> : job {
public:
    claimant() noexcept : job(nullptr) {}

    template <class Receiver, class Place>
    void take(const Receiver& receiver, Place place, Then then) noexcept {
        claim_ = detail::claim_in(ex::get_env(receiver));
        if (claim_.take()) return then(true);
        then_ = then;
        way_.hold(place_.emplace(place()));
        wait();
    }

private:
    void wait() noexcept {
        execute = &go_back;
        if (!claim_.wait_for_holder(*this)) finish(false);
    }

    static void go_back(job* base) noexcept {
        auto& self = *static_cast<claimant*>(base);
        self.execute = &try_again;
        self.way_.post(origin_of<Scheduler>{std::addressof(self.place_.get())}, self);
    }

    static void try_again(job* base) noexcept {
        auto& self = *static_cast<claimant*>(base);
        self.claim_.take() ? self.finish(true) : self.wait();
    }

    void finish(bool has_claim) noexcept {
        way_.release();
        const Then then = then_;  // the call may destroy this object
        then(has_claim);
    }

    claim claim_;
    Then then_{};
    slot<Scheduler> place_;
    return_trip<Scheduler> way_;
};

template <class Receiver>
struct value_if_claimed {
    Receiver* receiver;

    EX_INLINE void operator()(bool has_claim) const noexcept {
        has_claim ? ex::set_value(std::move(*receiver)) : ex::set_stopped(std::move(*receiver));
    }
};

/// For an operation that sends no values, and is stopped if it loses.
template <class Receiver, class Scheduler>
using plain_claimant = claimant<env_of_t<Receiver>, Scheduler, value_if_claimed<Receiver>>;

}  // namespace ex::detail
