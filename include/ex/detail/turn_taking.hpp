// When a worker departs from running its own jobs newest first, which keeps a recursion small but could
// starve the jobs beneath. The worker looks at the length of its queue now and then, and follows this rule:
//
// The oldest job runs at every look, but if its last turn left the queue longer, only after 8 looks for each
// job that the queue holds. A queue that reaches a new length 16 times without halving has a producer on top,
// and that goes to the bottom.
#pragma once

#include <cstddef>

namespace ex::detail {

class turn_taking {
public:
    enum class choice { newest, oldest, send_newest_back };

    choice look(std::size_t length) noexcept {
        if (length < longest_ / 2) longest_ = records_ = 0;
        if (length > longest_) {
            longest_ = length;
            if (++records_ == most_records) {
                *this = {};
                looks_left_ = looks_per_job * length;
                return choice::send_newest_back;
            }
        }

        if (looks_left_ > looks_per_job * length) looks_left_ = looks_per_job * length;
        if (length > length_at_turn_ && looks_left_-- != 0) return choice::newest;
        length_at_turn_ = length;
        looks_left_ = looks_per_job * length;
        return choice::oldest;
    }

private:
    static constexpr std::size_t most_records = 16;
    static constexpr std::size_t looks_per_job = 8;

    std::size_t longest_ = 0;
    std::size_t records_ = 0;
    std::size_t length_at_turn_ = 0;
    std::size_t looks_left_ = 0;
};

}  // namespace ex::detail
