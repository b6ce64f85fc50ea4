// When a worker departs from running its own jobs newest first.
//
// Newest first keeps recursive work depth-first, and so small. But a job that keeps queueing itself would
// stay on top for ever. The length of the queue, looked at now and then, tells the cases apart.
#pragma once

#include <cstddef>

namespace ex::detail {

class turn_taking {
public:
    enum class step { carry_on, run_oldest, send_newest_back };

    step next(std::size_t length) noexcept {
        // A recursion soon reaches its depth. A queue that sets record after record has a producer on top,
        // which must wait for what it has produced.
        if (length < shortest_) start_records(length);
        if (length > longest_) {
            longest_ = length;
            if (++records_ == most_records) return take(step::send_newest_back, length);
        }
        // Running the oldest job of a recursion opens a whole new branch and lengthens the queue. So while
        // that is the effect, it is done less often the longer the queue is.
        if (turns_to_skip_ > turns_per_job * length) turns_to_skip_ = turns_per_job * length;
        if (length <= harmless_length_ || turns_to_skip_ == 0) return take(step::run_oldest, length);
        --turns_to_skip_;
        return step::carry_on;
    }

private:
    static constexpr int most_records = 16;
    static constexpr std::size_t turns_per_job = 8;

    step take(step chosen, std::size_t length) noexcept {
        start_records(length);
        harmless_length_ = chosen == step::run_oldest ? length : 0;
        turns_to_skip_ = turns_per_job * length;
        return chosen;
    }

    void start_records(std::size_t length) noexcept {
        shortest_ = longest_ = length;
        records_ = 0;
    }

    std::size_t harmless_length_ = 0;
    std::size_t turns_to_skip_ = 0;
    std::size_t shortest_ = 0;
    std::size_t longest_ = 0;  // since it was at its shortest
    int records_ = 0;
};

}  // namespace ex::detail
