// Where one loop at a time keeps its parts, and where workers join it without a lock.
//
// All the idle workers see a new loop at the same moment. On many cores, passing a lock among them would take
// longer than a short loop does. So the loop's places are counted out beforehand, each with its hold, and a
// worker takes one in a single step. The count belongs to the pool, since the loop may be gone by then.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include <ex/contexts/pool/parallel_loop.hpp>
#include <ex/detail/config.hpp>
#include <ex/detail/sync.hpp>

namespace ex::detail {

class alignas(cache_line) loop_room {
public:
    explicit loop_room(std::size_t most_parts) : parts_(new spaced_loop_part[most_parts]) {}
    loop_room(loop_room&&) = delete;
    ~loop_room() { delete[] parts_; }

    /// The acquire pairs with the release in vacate().
    [[nodiscard]] bool is_vacant() const noexcept { return loop_.load(std::memory_order_acquire) == nullptr; }

    /// Divides a new loop, and turns all but one of its openings into places.
    void occupy(parallel_loop& loop) noexcept {
        loop.divide(parts_);
        const std::size_t places = std::exchange(loop.openings, 1) - 1;
        loop.add_holds(places);
        loop_.store(&loop, std::memory_order_relaxed);
        places_.store(static_cast<std::int64_t>(places), std::memory_order_seq_cst);
    }

    /// Sequentially consistent, as is the store in occupy(): see idle_workers.
    [[nodiscard]] std::size_t places() const noexcept {
        return count(places_.load(std::memory_order_seq_cst));
    }

    /// Gives the loop with a hold on it, or null if there is no place.
    parallel_loop* take_place() noexcept {
        const bool is_taken = places_.fetch_sub(1, std::memory_order_acquire) > 0;
        return is_taken ? loop_.load(std::memory_order_relaxed) : nullptr;
    }

    /// Returns how many places were left. The caller gets their holds.
    std::size_t take_all_places() noexcept { return count(places_.exchange(0, std::memory_order_relaxed)); }

    /// For when the loop has no holds left.
    void vacate() noexcept { loop_.store(nullptr, std::memory_order_release); }

private:
    /// Workers that come too late leave the number below zero.
    static std::size_t count(std::int64_t places) noexcept {
        return places > 0 ? static_cast<std::size_t>(places) : 0;
    }

    atomic<std::int64_t> places_{0};
    atomic<parallel_loop*> loop_{nullptr};
    spaced_loop_part* parts_;
};

}  // namespace ex::detail
