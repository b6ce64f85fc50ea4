// explore runs a test again and again: in every order of ready work, with a stop request at every step.
//
//     ex::explore([](ex::test_context& context) {
//         account savings{100};
//         context.run(ex::when_all(withdraw(savings, 70), withdraw(savings, 70)));
//         return savings.balance >= 0;
//     });
//
// The plain run comes first, then all that depart from it once, then twice, and so on. So the first failure
// is a simplest one, and a search that reaches its bound has spread its effort over the whole test.
#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <ex/kit/user_code.hpp>
#include <ex/testing/choices.hpp>
#include <ex/testing/test_context.hpp>
#include <ex/testing/violation.hpp>

namespace ex {

namespace why {
struct expected_a_function_that_takes_a_test_context_by_reference;
}  // namespace why

/// How far explore goes.
struct explore_options {
    std::size_t max_runs = 10'000;  ///< the bound of the systematic search
    std::size_t samples = 1'000;    ///< random runs that follow, if the search reached its bound
    std::uint64_t seed = 1;         ///< of those runs
    bool stop_requests = true;      ///< whether test_context::run's work is also asked to stop
    std::string replay{};           ///< a failure's token: make that one run and no other
};

/// What explore did, having found no failure.
struct explore_report {
    std::size_t runs = 0;
    bool exhaustive = false;  ///< no order and no moment to stop was left untried
};

/// What explore throws for the first run that fails.
class explore_failure : public std::runtime_error {
public:
    explore_failure(const std::string& token, const std::string& reason, std::exception_ptr cause)
        : std::runtime_error("explore found a failure, which the token \"" + token + "\" replays: " + reason),
          token_(token),
          cause_(std::move(cause)) {}

    /// For ex::replay or explore_options::replay.
    [[nodiscard]] std::string token() const { return token_.what(); }

    /// What the test threw; null if it returned false.
    [[nodiscard]] std::exception_ptr cause() const noexcept { return cause_; }

private:
    std::runtime_error token_;  // a string that copies without throwing, as an exception's members must
    std::exception_ptr cause_;
};

namespace detail {

template <class Test>
concept explorable =
    invocable<Test&, test_context&> || invocable<Test&> || sender<const std::remove_reference_t<Test>&>;

/// Whether the test passes. It may return nothing, a bool, or a sender to run.
template <class Test>
bool passes(Test& test, test_context& context) {
    const auto call = [&]() -> decltype(auto) {
        if constexpr (invocable<Test&, test_context&>) {
            return test(context);
        } else if constexpr (invocable<Test&>) {
            return test();
        } else {
            return std::as_const(test);
        }
    };
    if constexpr (std::is_same_v<decltype(call()), bool>) {
        return call();
    } else if constexpr (sender<decltype(call())>) {
        context.run(call());
    } else {
        (void)call();
    }
    return true;
}

inline std::string reason_for([[maybe_unused]] const std::exception_ptr& thrown) {
#if EX_HAS_EXCEPTIONS
    try {
        if (thrown) std::rethrow_exception(thrown);
    } catch (const std::exception& error) {
        return error.what();
    } catch (...) {
        return "the test threw";
    }
#endif
    return "the test returned false";
}

/// Makes one run, and returns how many options each of its choices had.
template <class Test>
std::vector<std::size_t> run_as_planned(Test& test, const run_plan& plan) {
    const chooser choices(plan);
    bool passed = false;
    const std::exception_ptr thrown = kit::catch_exception([&] {
        const violation_trap violations;
        {
            test_context context;
            passed = detail::passes(test, context);
        }
        violations.throw_if_sprung();
    });
    if (thrown || !passed)
        detail::throw_exception(explore_failure(plan.token(), detail::reason_for(thrown), thrown));
    if (!choices.followed_plan()) {
        detail::throw_exception(std::invalid_argument(
            "the run \"" + plan.token() +
            "\" does not fit this test, which must do the same each time it is called"));
    }
    return choices.option_counts();
}

/// Adds the plans that depart once more than `plans[index]`, after its last departure. False if `limit` left
/// some out.
inline bool add_successors(std::vector<run_plan>& plans, std::size_t index,
                           const std::vector<std::size_t>& option_counts, std::size_t limit) {
    const run_plan base = plans[index];
    std::size_t position = base.departures.empty() ? 0 : base.departures.back().position + 1;
    for (; position < option_counts.size(); ++position) {
        for (std::size_t option = 1; option < option_counts[position]; ++option) {
            if (plans.size() >= limit) return false;
            plans.emplace_back(base).departures.push_back({position, option});
        }
    }
    return true;
}

}  // namespace detail

/// `replay(token, test)` makes the one run of `test` that the token names, and fails as explore does.
struct replay_t {
    template <detail::explorable Test>
    void operator()(std::string_view token, Test&& test) const {
        detail::run_as_planned(test, detail::run_plan::from_token(token));
    }
};
inline constexpr replay_t replay{};

/// `explore(test)` and `explore(test, options)` call `test(context)` for each run, with a new test_context.
/// A test fails by throwing or by returning false, and explore then throws explore_failure. If the test
/// returns a sender, that is run. Beyond the standard.
struct explore_t {
    template <detail::explorable Test>
    explore_report operator()(Test&& test, const explore_options& options = {}) const {
        if (!options.replay.empty()) {
            replay(options.replay, test);
            return {1, false};
        }
        std::vector<detail::run_plan> plans{{options.stop_requests}};
        explore_report report{0, true};
        for (; report.runs < plans.size(); ++report.runs) {
            const std::vector<std::size_t> option_counts = detail::run_as_planned(test, plans[report.runs]);
            if (!detail::add_successors(plans, report.runs, option_counts, options.max_runs))
                report.exhaustive = false;
        }
        for (std::size_t sample = 0; !report.exhaustive && sample < options.samples;
             ++sample, ++report.runs) {
            detail::run_as_planned(test, {options.stop_requests, options.seed * options.samples + sample});
        }
        return report;
    }

    template <class Other, class Why = why::expected_a_function_that_takes_a_test_context_by_reference>
        requires(!detail::explorable<Other>)
    auto operator()(Other&& other, const explore_options& options = {}) const;
};
inline constexpr explore_t explore{};

}  // namespace ex
