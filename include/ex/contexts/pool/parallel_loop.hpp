// The items of one bulk operation on a pool, and the count that says when they are done.
#pragma once

#include <bit>
#include <cstddef>

#include <ex/contexts/backend/receiver_proxy.hpp>
#include <ex/detail/config.hpp>
#include <ex/detail/sync.hpp>

namespace ex::detail {

/// The items of a loop's part that nobody has claimed.
struct loop_part {
    atomic<std::size_t> begin{0};
    std::size_t end = 0;
};

struct alignas(cache_line) spaced_loop_part : loop_part {};

/// The items of one loop, in a part for each worker. A worker claims chunks of its own part, and then helps
/// with the others. So it seldom touches another's counter, and has the same items in its cache in the next
/// round.
///
/// Each worker in the loop has a hold on it, and it has one more until it is closed, which is when every item
/// has been claimed. Whoever releases the last hold completes it.
class parallel_loop {
public:
    /// `workers` may take part from the start, and all the `pool_size` if it goes on for long.
    parallel_loop(const bulk_request& request, std::size_t workers, std::size_t pool_size) noexcept
        : items(request.items),
          openings(request.count < workers ? request.count : workers),
          later_openings((request.count < pool_size ? request.count : pool_size) - openings),
          largest_chunk_(request.chunked ? 1 + (request.count - 1) / (workers * chunks_per_worker) : 1) {
        whole_.end = request.count;
    }

    /// Without this call the loop has one part, for all its workers.
    void divide(spaced_loop_part* room) noexcept {
        parts_ = room;
        part_count_ = openings;
        const std::size_t longer = whole_.end % part_count_;
        for (std::size_t index = 0, end = 0; index != part_count_; ++index) {
            parts_[index].begin.store(end, std::memory_order_relaxed);
            parts_[index].end = end += whole_.end / part_count_ + (index < longer ? 1 : 0);
        }
    }

    [[nodiscard]] bool is_divided() const noexcept { return parts_ != nullptr; }

    /// Returns true when every item has been claimed, or false as soon as `must_leave()` after a chunk.
    template <class MustLeave>
    bool run_chunks(std::size_t worker, MustLeave must_leave) noexcept {
        if (!is_divided()) return run_part(whole_, must_leave);
        for (std::size_t tried = 0; tried != part_count_ && !is_closed(); ++tried) {
            if (!run_part(parts_[(worker + tried) % part_count_], must_leave)) return false;
        }
        return true;
    }

    [[nodiscard]] bool is_closed() const noexcept { return is_closed_.load(std::memory_order_relaxed); }

    /// True for the first caller only.
    bool try_to_close() noexcept {
        return !is_closed() && !is_closed_.exchange(true, std::memory_order_relaxed);
    }

    void add_holds(std::size_t count) noexcept { holds_.fetch_add(count, std::memory_order_relaxed); }

    /// True if these were the last. The caller then sees the effects of every worker.
    bool release_holds(std::size_t count) noexcept {
        return holds_.fetch_sub(count, std::memory_order_acq_rel) == count;
    }

    bulk_item_receiver_proxy& items;

    // These are under the lock of open_loops.
    std::size_t openings;
    std::size_t later_openings;
    bool has_met_timer = false;
    parallel_loop* next = nullptr;
    parallel_loop* previous = nullptr;

private:
    /// A chunk cannot be shared once it has begun. So it is at most this fraction of a worker's share, and
    /// towards the end, where that decides how long the others stand idle, the same fraction of that.
    static constexpr std::size_t chunks_per_worker = 8;

    template <class MustLeave>
    bool run_part(loop_part& part, MustLeave must_leave) noexcept {
        std::size_t begin = part.begin.load(std::memory_order_relaxed);
        while (begin != part.end) {
            const std::size_t end = begin + chunk_size(part.end - begin);
            if (!part.begin.compare_exchange_strong(begin, end, std::memory_order_relaxed)) continue;
            items.execute(begin, end);
            begin = end;
            if (must_leave()) return false;
        }
        return true;
    }

    /// A power of two, which suits a body that is vectorised.
    [[nodiscard]] std::size_t chunk_size(std::size_t left) const noexcept {
        if (left <= largest_chunk_ / chunks_per_worker) return left;
        const std::size_t half = (left + 1) / 2;
        return std::bit_floor(half < largest_chunk_ ? half : largest_chunk_);
    }

    std::size_t largest_chunk_;
    spaced_loop_part* parts_ = nullptr;
    std::size_t part_count_ = 1;
    loop_part whole_;
    atomic<std::size_t> holds_{1};
    atomic<bool> is_closed_{false};
};

}  // namespace ex::detail
