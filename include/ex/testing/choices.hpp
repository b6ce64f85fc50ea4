// The choices that make one run of an explored test differ from another, and the token that names them.
//
// A test_context meets a choice whenever several jobs are ready, and whenever it could request stop. Option 0
// is what a plain run does. So a run is either a short list of departures from that, or a seed.
#pragma once

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <ex/detail/config.hpp>
#include <ex/detail/exceptions.hpp>

namespace ex::detail {

struct departure {
    std::size_t position;  // which choice of the run
    std::size_t option;
};

struct run_plan {
    bool stop_requests = true;
    std::optional<std::uint64_t> seed{};
    std::vector<departure> departures{};

    /// `d3.1-7.2` lists departures and `s42` is a seed. The letter is a capital if there are no stop
    /// requests.
    [[nodiscard]] std::string token() const {
        if (seed) return (stop_requests ? 's' : 'S') + std::to_string(*seed);
        std::string text(1, stop_requests ? 'd' : 'D');
        for (const departure& each : departures) {
            if (text.size() > 1) text += '-';
            text += std::to_string(each.position) + '.' + std::to_string(each.option);
        }
        return text;
    }

    static run_plan from_token(std::string_view token) {
        run_plan plan{token.starts_with('d') || token.starts_with('s')};
        const char* const end = token.data() + token.size();
        const char* at = token.data();
        const auto skip_one_and_read = [&](auto& number) {
            if (at != end) at = std::from_chars(at + 1, end, number).ptr;
        };
        if (token.starts_with('s') || token.starts_with('S')) skip_one_and_read(plan.seed.emplace());
        while (!plan.seed && token.size() > 1 && at != end) {
            skip_one_and_read(plan.departures.emplace_back().position);
            skip_one_and_read(plan.departures.back().option);
        }
        // Writing it out again checks the separators and the numbers all at once.
        if (plan.token() != token) {
            detail::throw_exception(
                std::invalid_argument("this is not a token from ex::explore: " + std::string(token)));
        }
        return plan;
    }
};

/// Makes the choices of one run, for every test_context that this thread creates while it lives.
class EX_PROCESS_WIDE chooser {
public:
    static inline thread_local constinit chooser* current = nullptr;

    explicit chooser(const run_plan& plan) noexcept : plan_(plan), random_(plan.seed.value_or(0)) {}
    chooser(chooser&&) = delete;
    ~chooser() { current = outer_; }

    std::size_t choose_job(std::size_t ready) noexcept {
        if (ready == 1) return 0;
        return plan_.seed ? static_cast<std::size_t>(next_random() % ready) : follow_plan(ready);
    }

    bool choose_to_stop() noexcept {
        if (!plan_.stop_requests) return false;
        return plan_.seed ? next_random() % stop_odds_ == 0 : follow_plan(2) == 1;
    }

    /// How many options each choice had. Not kept for a seeded run.
    [[nodiscard]] const std::vector<std::size_t>& option_counts() const noexcept { return option_counts_; }

    /// False if the test did not offer the choices that the plan was made for.
    [[nodiscard]] bool followed_plan() const noexcept { return departures_made_ == plan_.departures.size(); }

private:
    std::size_t follow_plan(std::size_t options) noexcept {
        const std::size_t position = option_counts_.size();
        option_counts_.push_back(options);
        if (followed_plan()) return 0;
        const departure next = plan_.departures[departures_made_];
        if (next.position != position || next.option >= options) return 0;
        ++departures_made_;
        return next.option;
    }

    /// SplitMix64, so that a seed means the same with every standard library.
    std::uint64_t next_random() noexcept {
        std::uint64_t mixed = random_ += 0x9E3779B97F4A7C15U;
        mixed = (mixed ^ (mixed >> 30U)) * 0xBF58476D1CE4E5B9U;
        mixed = (mixed ^ (mixed >> 27U)) * 0x94D049BB133111EBU;
        return mixed ^ (mixed >> 31U);
    }

    const run_plan& plan_;
    chooser* outer_ = std::exchange(current, this);
    std::uint64_t random_;
    std::uint64_t stop_odds_ = std::uint64_t{4} << (next_random() % 12);  // some runs stop early, some never
    std::size_t departures_made_ = 0;
    std::vector<std::size_t> option_counts_;
};

}  // namespace ex::detail
