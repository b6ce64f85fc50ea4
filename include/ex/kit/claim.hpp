// How the children of when_any agree on one winner before any of them takes effect.
//
// Each child finds a claim in its environment. A call on a channel takes the claim before it moves an item,
// and a timer before it fires. Only one child can hold it, so nothing is taken that would then be dropped.
//
// The holder has not won yet. It may fail and wait anew, as under `retry`, and then it gives the claim back.
// So a rival that finds the claim held neither ends nor stops the holder. It waits, and tries again.
//
// The query does not forward. An adaptor passes the claim on if its child's value is its own result.
#pragma once

#include <cstdint>
#include <mutex>
#include <type_traits>
#include <utility>

#include <ex/core/env.hpp>
#include <ex/core/get_env.hpp>
#include <ex/detail/config.hpp>
#include <ex/detail/intrusive_list.hpp>
#include <ex/detail/job.hpp>
#include <ex/detail/meta.hpp>
#include <ex/detail/spin_lock.hpp>

namespace ex::detail {

class race;

/// Calls that were waiting for the claim. They try again when this is destroyed.
class waiting_rivals {
public:
    waiting_rivals() = default;
    waiting_rivals(waiting_rivals&& other) noexcept { add(other.calls_); }

    ~waiting_rivals() {
        while (job* call = calls_.pop_front()) call->run();
    }

    void add(intrusive_list<job>& calls) noexcept { calls_.append(calls); }

private:
    intrusive_list<job> calls_;
};

/// One child's right to win its race. Outside any race it is empty, and taking it always succeeds.
struct claim {
    race* in = nullptr;
    unsigned child = 0;

    /// For a call that is about to take effect. It takes the claims of the races around its own too, or none.
    [[nodiscard]] EX_INLINE bool take() const noexcept {
        return in == nullptr || take_with({}) == outcome::both_taken;
    }

    enum class outcome { both_taken, this_refused, other_refused };

    /// For two calls that take effect together, and are not rivals: takes both claims, or neither.
    [[nodiscard]] outcome take_with(const claim& other) const noexcept;

    /// Whether at most one of the two can be taken.
    [[nodiscard]] bool is_rival_of(const claim& other) const noexcept {
        return in != nullptr && lock() == other.lock();
    }

    /// For a call that was refused. False if it has lost for good. Otherwise `try_again` is run, on any
    /// thread, when the race has changed, and the call may be gone on return.
    [[nodiscard]] bool wait_for_holder(job& try_again) const noexcept;

    /// Whether the race is only looking for a call that need not wait. Such a call needs no claim, since no
    /// rival is running. Any other must do nothing yet, and put_off() the rest of its start.
    [[nodiscard]] bool is_polled() const noexcept;
    void put_off(job& go_on) const noexcept;

    /// Does nothing unless this child is the holder.
    waiting_rivals give_back() const noexcept;

private:
    [[nodiscard]] spin_lock* lock() const noexcept;
    [[nodiscard]] bool is_held() const noexcept;
    [[nodiscard]] bool is_lost() const noexcept;
    [[nodiscard]] bool is_refused() const noexcept;

    /// The innermost of this claim and those around it that `matches`, or null.
    [[nodiscard]] const claim* find(bool (claim::*matches)() const noexcept) const noexcept;
    void hold() const noexcept;
};

/// What the children of one when_any share. It may itself be a child of another, whose lock it then uses.
class race {
public:
    using stopper = void(race&) noexcept;

    race(claim outer, stopper* stop_children) noexcept
        : outer_(outer),
          lock_(outer.in != nullptr ? outer.in->lock_ : &own_lock_),
          stop_children_(stop_children) {}

    struct ending {
        bool was_holder;
        bool is_first_result;
        bool leaves_no_holder;  ///< so the other children can be asked to stop
    };

    /// Once a child has ended, nobody can take the claim. Those that were waiting for it go to `rivals`.
    ending end_child(unsigned child, bool has_result, waiting_rivals& rivals) noexcept {
        const std::lock_guard guard(*lock_);
        is_closed_ = true;
        rivals.add(waiting_);
        const bool was_holder = holder() == child;
        if (was_holder) set_holder(nobody);
        return {was_holder, has_result && !std::exchange(has_result_, true), holder() == nobody};
    }

protected:
    /// Where calls are put off. It is null unless the race is polling its children.
    intrusive_list<job>* put_off_ = nullptr;

private:
    friend claim;
    static constexpr unsigned nobody = ~0U;

    // Relaxed: without the lock a child only asks whether it is the holder itself.
    [[nodiscard]] unsigned holder() const noexcept { return holder_.load(std::memory_order_relaxed); }
    void set_holder(unsigned child) noexcept { holder_.store(child, std::memory_order_relaxed); }

    /// A child that ended while the claim was held has left this to be done.
    void stop_if_closed() noexcept {
        std::unique_lock guard(*lock_);
        if (!is_closed_ || holder() != nobody) return;
        guard.unlock();
        stop_children_(*this);
    }

    claim outer_;
    spin_lock own_lock_;
    spin_lock* lock_;  // guards the members after the next
    stopper* stop_children_;
    atomic<unsigned> holder_{nobody};
    bool is_closed_ = false;
    bool has_result_ = false;
    intrusive_list<job> waiting_;
};

inline spin_lock* claim::lock() const noexcept { return in != nullptr ? in->lock_ : nullptr; }
inline bool claim::is_held() const noexcept { return in != nullptr && in->holder() == child; }
inline bool claim::is_polled() const noexcept { return in != nullptr && in->put_off_ != nullptr; }
inline void claim::put_off(job& go_on) const noexcept { in->put_off_->push_back(&go_on); }
inline bool claim::is_lost() const noexcept { return in->is_closed_ && !is_held(); }
inline bool claim::is_refused() const noexcept {
    return !is_held() && (in->is_closed_ || in->holder() != race::nobody);
}

inline const claim* claim::find(bool (claim::*matches)() const noexcept) const noexcept {
    for (const claim* each = this; each->in != nullptr; each = &each->in->outer_) {
        if ((each->*matches)()) return each;
    }
    return nullptr;
}

inline void claim::hold() const noexcept {
    for (const claim* each = this; each->in != nullptr; each = &each->in->outer_)
        each->in->set_holder(each->child);
}

EX_COLD inline claim::outcome claim::take_with(const claim& other) const noexcept {
    // Always in the order of their addresses, since another channel may be pairing the same two races.
    spin_lock* first = lock();
    spin_lock* second = other.lock();
    if (reinterpret_cast<std::uintptr_t>(second) < reinterpret_cast<std::uintptr_t>(first)) {  // NOLINT
        std::swap(first, second);
    }
    using guard = std::unique_lock<spin_lock>;
    const guard outer = first != nullptr ? guard(*first) : guard();
    const guard inner = second != nullptr ? guard(*second) : guard();

    if (find(&claim::is_refused) != nullptr) return outcome::this_refused;
    if (other.find(&claim::is_refused) != nullptr) return outcome::other_refused;
    hold();
    other.hold();
    return outcome::both_taken;
}

inline bool claim::wait_for_holder(job& try_again) const noexcept {
    std::unique_lock guard(*lock());
    if (find(&claim::is_lost) != nullptr) return false;
    if (const claim* refused = find(&claim::is_refused)) {
        refused->in->waiting_.push_back(&try_again);
    } else {
        guard.unlock();
        try_again.run();
    }
    return true;
}

inline waiting_rivals claim::give_back() const noexcept {
    waiting_rivals rivals;
    if (!is_held()) return rivals;
    std::unique_lock guard(*lock());
    for (const claim* each = this; each->is_held(); each = &each->in->outer_) {
        each->in->set_holder(race::nobody);
        rivals.add(each->in->waiting_);
    }
    guard.unlock();
    for (race* each = in; each != nullptr; each = each->outer_.in) each->stop_if_closed();
    return rivals;
}

/// What a race may do with a child's operation, if another child is ready at once.
enum class child_kind {
    any,        ///< It must be started, and asked to stop.
    skippable,  ///< That would have no effect, so it need not be started.
    pollable    ///< It is skippable, and heeds claim::is_polled().
};

template <class Operation>
inline constexpr child_kind kind_of_child = child_kind::any;

struct get_claim_t {};
inline constexpr optional_query<get_claim_t, claim> claim_in{};

/// `Inner`, and the claim of `Outer` if that has one.
template <class Inner, class Outer>
using with_claim_t =
    std::conditional_t<answers<Outer, get_claim_t>, env<copied_prop<get_claim_t, claim>, Inner>, Inner>;

}  // namespace ex::detail

namespace ex::kit {

/// For an adaptor that gave its child a last_child_env, and is about to wait anew instead of completing. The
/// other children of a when_any can then win. Those that were waiting to go on when the result is destroyed.
template <class Receiver>
EX_INLINE auto give_back_claim([[maybe_unused]] const Receiver& receiver) noexcept {
    if constexpr (detail::answers<env_of_t<Receiver>, detail::get_claim_t>) {
        return detail::claim_in(ex::get_env(receiver)).give_back();
    } else {
        return detail::no_data{};
    }
}

}  // namespace ex::kit
