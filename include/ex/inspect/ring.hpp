#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <ex/kit/user_code.hpp>

namespace ex::detail {

/// The latest entries, up to a fixed number.
template <class Entry>
class ring {
public:
    explicit ring(std::size_t capacity) noexcept : capacity_(capacity) {}

    /// Keeps what `make_entry()` returns, in place of the oldest entry if the ring is full.
    template <class MakeEntry>
    void add(MakeEntry make_entry) noexcept {
        ++added_;
        // With no memory the entry counts as dropped: tracing never fails the work.
        (void)kit::catch_exception([&] {
            if (entries_.size() < capacity_) {
                entries_.push_back(make_entry());
            } else if (capacity_ != 0) {
                entries_[oldest_] = make_entry();
                oldest_ = (oldest_ + 1) % capacity_;
            }
        });
    }

    [[nodiscard]] std::vector<Entry> in_order() const {
        const auto oldest = entries_.begin() + static_cast<std::ptrdiff_t>(oldest_);
        std::vector<Entry> entries(oldest, entries_.end());
        entries.insert(entries.end(), entries_.begin(), oldest);
        return entries;
    }

    [[nodiscard]] std::size_t size() const noexcept { return entries_.size(); }
    [[nodiscard]] std::uint64_t dropped() const noexcept { return added_ - entries_.size(); }

private:
    std::size_t capacity_;
    std::size_t oldest_ = 0;
    std::uint64_t added_ = 0;
    std::vector<Entry> entries_;
};

}  // namespace ex::detail
