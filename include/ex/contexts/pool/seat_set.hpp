// The seats whose queues may have jobs, so that a thief need not look at the others.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include <ex/detail/config.hpp>
#include <ex/detail/sync.hpp>

namespace ex::detail {

/// One bit for each seat. A seat is added when it queues a job, and removed only when its worker has run out
/// of work, so a busy worker never writes here.
class seat_set {
public:
    explicit seat_set(std::size_t seats)
        : word_count_((seats + bits - 1) / bits), words_(new word[word_count_]) {}
    seat_set(seat_set&&) = delete;
    ~seat_set() { delete[] words_; }

    // Sequentially consistent, as is the look in any_of(): see idle_workers.
    void add(std::size_t seat) noexcept {
        words_[seat / bits].members.fetch_or(bit_of(seat), std::memory_order_seq_cst);
    }
    void remove(std::size_t seat) noexcept {
        words_[seat / bits].members.fetch_and(~bit_of(seat), std::memory_order_relaxed);
    }

    /// Calls `matches(seat)` for the members until that is true. It begins at `first`, so thieves spread out.
    template <class Matches>
    bool any_of(std::size_t first, Matches matches) const noexcept {
        const auto shift = static_cast<std::uint8_t>(first % bits);  // libc++ 16's rotr refuses an int
        for (std::size_t tried = 0, index = first / bits; tried != word_count_; ++tried, ++index) {
            if (index >= word_count_) index = 0;
            std::uint64_t left = std::rotr(words_[index].members.load(std::memory_order_seq_cst), shift);
            for (; left != 0; left &= left - 1) {
                if (matches(index * bits + static_cast<std::size_t>(std::countr_zero(left) + shift) % bits))
                    return true;
            }
        }
        return false;
    }

private:
    static constexpr std::size_t bits = 64;

    struct alignas(cache_line) word {
        atomic<std::uint64_t> members{0};
    };

    static std::uint64_t bit_of(std::size_t seat) noexcept { return std::uint64_t{1} << (seat % bits); }

    std::size_t word_count_;
    word* words_;
};

}  // namespace ex::detail
