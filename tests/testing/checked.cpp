#include <ex/testing.hpp>
#include <optional>
#include <string>

#include "support/support.hpp"

namespace {
namespace checked_test {

enum class fault { none, twice, early, undeclared, converted, never, callback_left };

struct faulty {
    using sender_concept = ex::sender_tag;
    using completion_signatures = ex::completion_signatures<ex::set_value_t(int)>;
    fault chosen;

    template <class Receiver>
    struct operation {
        using operation_state_concept = ex::operation_state_tag;
        struct ignore {
            void operator()() const noexcept {}
        };

        operation(fault which, Receiver next) : chosen(which), receiver(next) {
            if (chosen == fault::early) ex::set_value(Receiver(receiver), 0);
        }

        void start() & noexcept {
            const fault which = chosen;
            listener.emplace(ex::get_stop_token(ex::get_env(receiver)), ignore{});
            if (which != fault::callback_left) listener.reset();
            if (which == fault::undeclared) return ex::set_error(Receiver(receiver), 'x');
            if (which == fault::converted) return ex::set_value(Receiver(receiver), 1L);
            Receiver again = receiver;
            const int lvalue = 7;
            if (which != fault::never) ex::set_value(Receiver(receiver), lvalue);
            if (which == fault::twice) ex::set_value(std::move(again), 8);
        }

        fault chosen;
        Receiver receiver;
        std::optional<ex::stop_callback_for_t<ex::stop_token_of_t<ex::env_of_t<Receiver>>, ignore>> listener;
    };

    template <class Receiver>
    operation<Receiver> connect(Receiver receiver) const {
        return {chosen, receiver};
    }
};

struct ignoring_receiver {
    using receiver_concept = ex::receiver_tag;
    void set_value(int /*value*/) && noexcept {}
};

/// let_value reuses the operation's memory as soon as it completes.
auto checked_work(fault chosen) {
    return ex::checked(faulty{chosen}) | ex::let_value([](int& value) { return ex::just(value); });
}

TEST_CASE("checked passes a well-behaved sender's completions and stop requests through") {
    ex::test_context context;
    CHECK(context.run(checked_work(fault::none)) == std::tuple(7));

    test::script plan{.how = test::channel::error, .value = 3};
    CHECK(test::run(test::play(plan) | ex::checked) == "error(3)");

    plan.when = test::timing::later;
    ex::inplace_stop_source source;
    auto waiting = test::start(ex::checked(test::play(plan)), test::stop_env(source));
    source.request_stop();
    CHECK(waiting.result() == "stopped");
}

TEST_CASE("checked names the sender and the rule that it broke") {
    const auto [chosen, rule] = GENERATE(table<fault, std::string>({
        {fault::twice, "\"exactly one completion\""},
        {fault::early, "\"no completion before start\""},
        {fault::undeclared, "\"no undeclared completion\": it sent error(char)"},
        {fault::converted, "\"no undeclared completion\": it sent value(long"},
        {fault::callback_left, "\"no stop callback left behind\""},
    }));
    ex::test_context context;
    CHECK_THROWS_AS(context.run(checked_work(chosen)), ex::contract_violation);
    CHECK_THROWS_WITH(context.run(checked_work(chosen)),
                      Catch::Matchers::StartsWith("checked(faulty) broke the rule " + rule));
}

TEST_CASE("checked holds the caller to the contract too") {
    const auto misuse = [](fault chosen, int starts) {
        ex::explore([=] {
            auto work = ex::connect(ex::checked(faulty{chosen}), ignoring_receiver{});
            for (int count = 0; count < starts; ++count) ex::start(work);
        });
    };
    CHECK_NOTHROW(misuse(fault::never, 0));
    CHECK_THROWS_WITH(misuse(fault::never, 1), test::contains("no destruction while running"));
    CHECK_THROWS_WITH(misuse(fault::none, 2), test::contains("exactly one start"));
}

TEST_CASE("a checked sender that never completes is a deadlock") {
    ex::test_context context;
    CHECK_THROWS_WITH(context.run(checked_work(fault::never)),
                      test::contains("deadlock") && test::contains("`- faulty\n"));
}

}  // namespace checked_test
}  // namespace
