// Starting several children, keeping their values, and knowing which is the last to end.
#pragma once

#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>

#include <ex/core/operation_state.hpp>
#include <ex/detail/config.hpp>
#include <ex/detail/job.hpp>
#include <ex/detail/sync.hpp>
#include <ex/detail/trampoline.hpp>
#include <ex/kit/storage.hpp>

namespace ex::kit {

/// Starts an operation's children one after another.
///
/// On a deep stack the library may put off a child's start until the stack has unwound. A plain loop would
/// then let the next child get ahead of it.
class ordered_start : detail::job {
public:
    EX_INLINE ordered_start() noexcept : job(left_unset{}) {}  // NOLINT: it is filled in only on a deep stack

    /// Starts the operations in a pack. After the last has started, this object may be gone.
    template <std::size_t... Is, class... Operations>
    EX_INLINE void start(
        detail::indexed_pack<std::index_sequence<Is...>, Operations...>& operations) noexcept {
        if (!detail::trampoline::is_deep()) return (ex::start(operations.template get<Is>()), ...);
        start_stepwise(std::addressof(operations), sizeof...(Is),
                       [](void* erased, std::size_t index) noexcept {
                           auto& all = *static_cast<pack<Operations...>*>(erased);
                           ((index == Is ? ex::start(all.template get<Is>()) : void()), ...);
                       });
    }

    /// The same for `count` objects in a row, of which there is at least one. Each has a start().
    template <class Operation>
    void start(Operation* first, std::size_t count) noexcept {
        if (detail::trampoline::is_deep()) {
            return start_stepwise(first, count, [](void* erased, std::size_t index) noexcept {
                static_cast<Operation*>(erased)[index].start();
            });
        }
        for (std::size_t index = 0; index < count; ++index) first[index].start();
    }

private:
    using start_function = void(void* operations, std::size_t index) noexcept;

    EX_COLD void start_stepwise(void* operations, std::size_t count, start_function* start_one) noexcept {
        execute = &start_next;
        operations_ = operations;
        start_one_ = start_one;
        count_ = count;
        started_ = 0;
        detail::trampoline::run(*this);
    }

    static void start_next(job* base) noexcept {
        auto& self = *static_cast<ordered_start*>(base);
        const bool is_last = self.started_ + 1 == self.count_;
        self.start_one_(self.operations_, self.started_++);
        if (!is_last) detail::trampoline::run(self);
    }

    void* operations_;
    start_function* start_one_;
    std::size_t count_;
    std::size_t started_;
};

/// Counts the children that have yet to end.
class countdown {
public:
    EX_INLINE explicit countdown(std::size_t children) noexcept : remaining_(children) {}

    /// Counts one more. Only someone who has not yet arrived may call this.
    void add() noexcept { remaining_.fetch_add(1, std::memory_order_relaxed); }

    /// Whether all the others have arrived.
    [[nodiscard]] EX_HOT bool is_last() const noexcept {
        return remaining_.load(std::memory_order_acquire) == 1;
    }

    /// Returns true for the last to arrive, who then sees all that the others wrote before they arrived. For
    /// the others, the operation may be gone on return. One call may arrive for several.
    [[nodiscard]] EX_HOT bool arrive(std::size_t count = 1) noexcept {
        return remaining_.load(std::memory_order_acquire) == count ||
               remaining_.fetch_sub(count, std::memory_order_acq_rel) == count;
    }

private:
    detail::atomic<std::size_t> remaining_;
};

/// Room for the values of one child, in an algorithm whose other children may yet fail.
///
/// The child calls settle() when it has stored its values, and so does the first child to fail. The two may
/// be on different threads, so it is the second of them that destroys the values.
template <class... Values>
class child_values {
public:
    template <class... Args>
    EX_INLINE void store(Args&&... args) {
        values_.emplace_from(
            [&] { return pack<Values...>{{static_cast<Values>(static_cast<Args&&>(args))}...}; });
    }

    EX_INLINE void settle() noexcept {
        if constexpr (need_destroying) {
            if (one_has_settled_.exchange(true, std::memory_order_acq_rel)) values_.reset();
        }
    }

    EX_INLINE pack<Values...>& get() noexcept { return values_.get(); }

private:
    static constexpr bool need_destroying = !(std::is_trivially_destructible_v<Values> && ...);

    slot<pack<Values...>> values_;
    std::conditional_t<need_destroying, detail::atomic<bool>, bool> one_has_settled_{false};
};

}  // namespace ex::kit
