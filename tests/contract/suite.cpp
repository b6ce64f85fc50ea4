// The scenarios of the contract suite, and the rules that it checks. support/contract.hpp says how to join.
#include "support/contract.hpp"
#include "support/replace_new.hpp"

#include <optional>
#include <string>

namespace contract {
namespace {

using test::channel, test::timing;

struct pacing {
    timing first, second;
    bool reversed;  // the second child, and the timers, go first
    bool on_threads;
};

constexpr pacing pacings[] = {
    {timing::at_once, timing::at_once, false, false}, {timing::later, timing::later, false, false},
    {timing::later, timing::at_once, true, false},    {timing::at_once, timing::later, false, false},
    {timing::later, timing::later, true, true},       {timing::elsewhere, timing::elsewhere, false, true},
};

constexpr int never = -2, before_start = -1;

struct scenario {
    channel first = channel::value, second = channel::value;
    int pace = 0;
    int stop_after = never;  // a number of steps
    bool heeds_stop = true;
    bool hop_fails = false;
    bool as_lvalue = false;
    long failure = 0;

    std::string text() const {
        return "channels " + test::describe_all(static_cast<int>(first), static_cast<int>(second)) +
               ", pacing " + test::describe(pace) + ", stop after step " + test::describe(stop_after) +
               ", heeded " + test::describe(heeds_stop) + ", hop fails " + test::describe(hop_fails) +
               ", lvalue " + test::describe(as_lvalue) + ", failure point " + test::describe(failure);
    }
};

struct findings {
    const char* broken = nullptr;
    bool failure_fired = false;
    bool uses_second = false;
    bool used_hop = false;
    int steps = 0;

    void require(bool kept, const char* rule) noexcept {
        if (!kept && broken == nullptr) broken = rule;
    }
};

/// Does one thing that the operation may be waiting for. False if there is none.
bool step(inputs& in, const pacing& pace, findings& found) {
    if (in.home.run_one()) return true;
    if (ex::kit::job* call = in.blocking.calls.pop_front()) return call->run(), true;
    if (in.away.run_one()) return found.used_hop = true;
    if (pace.reversed && in.timers.run_one()) return true;
    for (const int index : {0, 1}) {
        test::script& child = in.scripts[pace.reversed ? 1 - index : index];
        if (child.waiting != nullptr) return pace.on_threads ? child.finish_on_thread() : child.finish();
    }
    return in.timers.run_one();
}

void drive(test::operation& op, inputs& in, const scenario& plan, unsigned exempt, findings& found) {
    const bool structured = (exempt & eager) == 0;
    for (const test::script& child : in.scripts)
        found.require(!structured || child.starts == 0, "a child started before start");
    {
        const test::unobserved own;
        op.on_completion = [&] {
            found.require(in.callbacks == 0, "a stop callback was still registered at the completion");
            for (const test::script& child : in.scripts) {
                found.require(!structured || child.starts == child.completions,
                              "it completed before a child did");
            }
        };
    }

    if (plan.stop_after == before_start) in.stop.request_stop();
    op.start();
    do {
        if (found.steps++ == plan.stop_after) in.stop.request_stop();
        if (!in.stop.stop_requested() || op.done() || (exempt & hides_stop) != 0) continue;
        for (const test::script& child : in.scripts) {
            found.require(child.waiting == nullptr || child.saw_stop, "a stop request did not reach a child");
        }
    } while (step(in, pacings[plan.pace], found));

    if (!op.done()) test::broken(("it never completed: " + plan.text()).c_str());
    in.stop.request_stop();
    found.require(op.result().find("-1") == std::string::npos, "it sent a value that had been moved from");
    found.require(
        found.failure_fired || plan.failure != 0 || op.result().find("injected") == std::string::npos,
        "it made up a failure");
}

findings play(const scenario& plan, connector connect, unsigned exempt) {
    findings found;
    const test::census census;
    {
        inputs in;
        ex::detail::simulated_threads::current = &in.blocking;
        const pacing& pace = pacings[plan.pace];
        for (const int index : {0, 1}) {
            in.scripts[index].how = index == 0 ? plan.first : plan.second;
            in.scripts[index].when = index == 0 ? pace.first : pace.second;
            in.scripts[index].value = index + 1;
            in.scripts[index].heeds_stop = plan.heeds_stop;
        }
        in.away.error = plan.hop_fails ? 9 : 0;
        {
            const test::fail_at failure{plan.failure};
            std::optional<test::operation> op;
            try {
                connect(in, plan.as_lvalue, op);
            } catch (const std::exception&) {
                found.require(failure.fired(), "building or connecting threw by itself");
            }
            if (op) drive(*op, in, plan, exempt, found);
            while (step(in, pace, found)) {
            }
            found.failure_fired = failure.fired();
        }
        found.uses_second = in.used[1];

        for (const test::script& child : in.scripts) {
            found.require(child.connects == child.destructions, "a child operation was not destroyed once");
            found.require(child.starts == child.completions, "a child was left running");
            found.require(child.saw_secret == 0, "a query that does not forward reached a child");
            found.require(child.starts == 0 || child.saw_colour == 1 || (exempt & hides_queries) != 0,
                          "a forwarding query did not reach a child");
        }
        found.require(in.callbacks == 0, "a stop callback was left behind");
        found.require(in.arena.outstanding_bytes == 0, "the allocator's memory was not given back");
        test::start(in.scope.join(), in.home.start_env());  // ends the program if an association is left
    }
    found.require(census.alive() == 0, "a value was not destroyed");
    return found;
}

struct sweep {
    /// Plays one scenario, unless a rule has been broken already.
    findings attempt(const scenario& plan) {
        if (!verdict.empty()) return {};
        const findings found = play(plan, connect, exempt);
        if (found.broken != nullptr) verdict = found.broken + (": " + plan.text());
        return found;
    }

    void fail_each_point(scenario plan) {
        for (plan.failure = 1; attempt(plan).failure_fired; ++plan.failure) {
        }
    }

    void vary_stop_and_failures(scenario plan) {
        const bool single_threaded = !pacings[plan.pace].on_threads;
        const findings calm = attempt(plan);
        if (single_threaded) fail_each_point(plan);
        if (copyable && plan.pace == 0) {
            scenario reused = plan;
            reused.as_lvalue = true;
            fail_each_point(reused);
        }
        if (calm.used_hop) {
            scenario stranded = plan;
            stranded.hop_fails = true;
            attempt(stranded);
        }
        for (plan.stop_after = before_start; plan.stop_after < calm.steps; ++plan.stop_after) {
            for (const bool heeds : {true, false}) {
                plan.heeds_stop = heeds;
                attempt(plan);
                if (plan.pace == 1 && heeds) fail_each_point(plan);
            }
        }
    }

    void run(int pacing_count) {
        const int second_channels = attempt({}).uses_second ? 3 : 1;
        for (int pace = 0; pace < pacing_count; ++pace) {
            for (int first = 0; first < 3; ++first) {
                for (int second = 0; second < second_channels; ++second) {
                    vary_stop_and_failures({static_cast<channel>(first), static_cast<channel>(second), pace});
                }
            }
        }
    }

    connector connect;
    bool copyable;
    unsigned exempt;
    std::string verdict{};
};

}  // namespace

std::string verify(connector connect, bool copyable, unsigned exemptions) {
    sweep all{connect, copyable, exemptions};
    // The library keeps freed frames for reuse until their thread ends, so the sweep has a thread of its own.
    const test::allocation_count memory;
    std::thread{[&] { all.run(std::size(pacings)); }}.join();
    if (!all.verdict.empty()) return all.verdict;
    return memory.outstanding() == 0 ? "kept" : "memory was leaked";
}

}  // namespace contract
