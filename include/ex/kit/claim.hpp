// How the children of when_any agree on one winner before any of them takes effect.
//
// Each child finds a claim in its environment. A call on a channel or a semaphore takes the claim before it
// moves an item or a permit, and a timer before it fires. Any other child takes it as it completes. Only one
// child of a race can have it, so nothing is taken that would then be dropped.
//
// The query does not forward. An adaptor passes the claim on only if its child's result is as good as its
// own.
#pragma once

#include <cstdint>
#include <mutex>
#include <type_traits>
#include <utility>

#include <ex/core/completions.hpp>
#include <ex/core/env.hpp>
#include <ex/core/get_env.hpp>
#include <ex/detail/config.hpp>
#include <ex/detail/spin_lock.hpp>

namespace ex::detail {

class race;

/// One child's right to win its race. Outside any race it is empty, and taking it always succeeds.
struct claim {
    race* in = nullptr;
    unsigned child = 0;
    bool may_be_delayed = false;  ///< on its way to the race, the child's result may have to wait for others

    /// For a call that is about to take effect. It wins the races around its own too, or else none.
    [[nodiscard]] EX_INLINE bool take() const noexcept { return in == nullptr || take_all(); }

    /// For a result that exists in any case. It wins its own race only.
    [[nodiscard]] bool take_own() const noexcept;

    /// Whether at most one of the two can be taken.
    [[nodiscard]] bool is_rival_of(const claim& other) const noexcept;

    enum class outcome { both_taken, this_lost, other_lost };

    /// For two calls that take effect together, and are not rivals: takes both claims, or neither.
    [[nodiscard]] outcome take_with(const claim& other) const noexcept;

private:
    [[nodiscard]] bool take_all() const noexcept;
    [[nodiscard]] spin_lock* lock() const noexcept;
    [[nodiscard]] bool can_win() const noexcept;
    void win() const noexcept;
};

/// What the children of one when_any share. It may itself be a child of another, whose lock it then uses.
class race {
public:
    explicit race(claim outer) noexcept
        : outer_(outer), lock_(outer.in != nullptr ? outer.in->lock_ : &own_lock_) {}

private:
    friend claim;

    static constexpr unsigned nobody = ~0U;

    claim outer_;
    spin_lock own_lock_;
    spin_lock* lock_;  // guards the winner
    unsigned winner_ = nobody;
};

inline spin_lock* claim::lock() const noexcept { return in != nullptr ? in->lock_ : nullptr; }

inline bool claim::can_win() const noexcept {
    for (const claim* each = this; each->in != nullptr; each = &each->in->outer_) {
        if (each->in->winner_ != race::nobody && each->in->winner_ != each->child) return false;
    }
    return true;
}

inline void claim::win() const noexcept {
    for (const claim* each = this; each->in != nullptr; each = &each->in->outer_) {
        each->in->winner_ = each->child;
    }
}

inline bool claim::take_all() const noexcept { return take_with({}) == outcome::both_taken; }

inline bool claim::take_own() const noexcept {
    if (in == nullptr) return true;
    const std::lock_guard guard(*in->lock_);
    if (in->winner_ == race::nobody) in->winner_ = child;
    return in->winner_ == child;
}

inline bool claim::is_rival_of(const claim& other) const noexcept {
    return in != nullptr && lock() == other.lock();
}

inline claim::outcome claim::take_with(const claim& other) const noexcept {
    // Always in the order of their addresses, since another channel may be pairing the same two races.
    spin_lock* first = lock();
    spin_lock* second = other.lock();
    if (reinterpret_cast<std::uintptr_t>(second) < reinterpret_cast<std::uintptr_t>(first)) {  // NOLINT
        std::swap(first, second);
    }
    using guard = std::unique_lock<spin_lock>;
    const guard outer = first != nullptr ? guard(*first) : guard();
    const guard inner = second != nullptr ? guard(*second) : guard();
    if (!can_win()) return outcome::this_lost;
    if (!other.can_win()) return outcome::other_lost;
    win();
    other.win();
    return outcome::both_taken;
}

struct get_claim_t {};

template <class Env>
EX_INLINE claim claim_in([[maybe_unused]] const Env& env) noexcept {
    if constexpr (answers<Env, get_claim_t>) {
        return env.query(get_claim_t{});
    } else {
        return {};
    }
}

/// `Inner`, and the claim of `Outer` if that has one.
template <class Inner, class Outer>
using with_claim_t =
    std::conditional_t<answers<Outer, get_claim_t>, env<copied_prop<get_claim_t, claim>, Inner>, Inner>;

/// Completes a timer whose time has come: as stopped, if another child has won its race. A timer has nothing
/// to lose, so it does not claim a race that its result would be late for.
template <class Receiver>
void fire_timer(Receiver& receiver) noexcept {
    const claim own = detail::claim_in(ex::get_env(receiver));
    if (own.may_be_delayed || own.take_own()) {
        ex::set_value(std::move(receiver));
    } else {
        ex::set_stopped(std::move(receiver));
    }
}

}  // namespace ex::detail
