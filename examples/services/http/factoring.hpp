// The computation of the HTTP service: trial division, which takes many seconds for a large prime.
#pragma once

#include <cstdint>
#include <string>

class factoring {
public:
    explicit factoring(std::uint64_t number) : rest_(number), text_(std::to_string(number) + ':') {}

    /// Does some microseconds of the work. False once it is done.
    bool advance() {
        for (const std::uint64_t last = factor_ + 1'000; factor_ != last; ++factor_) {
            if (factor_ > rest_ / factor_) return false;
            for (; rest_ % factor_ == 0; rest_ /= factor_) text_ += ' ' + std::to_string(factor_);
        }
        return true;
    }

    [[nodiscard]] std::string text() const {
        return rest_ > 1 ? text_ + ' ' + std::to_string(rest_) + '\n' : text_ + '\n';
    }

private:
    std::uint64_t rest_;
    std::uint64_t factor_ = 2;
    std::string text_;
};
