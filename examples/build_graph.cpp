// A build whose steps share their dependencies, and which stops at the first failure.
//
// It runs in virtual time, so the output is always the same. A real step would run its command in
// ex::blocking.

#include <chrono>
#include <exception>
#include <iostream>
#include <map>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <ex/extras.hpp>
#include <ex/testing.hpp>

namespace {

using namespace std::chrono_literals;

struct step {
    std::string name;
    std::vector<std::string> needs;
    std::chrono::seconds takes;
    bool fails = false;
};

ex::task<> say(std::string news) {
    const auto clock = co_await ex::read_env(ex::get_time_scheduler);
    std::cout << clock.now().time_since_epoch() / 1s << " s: " << news << '\n';
}

ex::task<> run_step(const step& own, std::vector<ex::shared_task<>> needs) {
    co_await ex::when_all_range(std::move(needs));
    co_await say("begin " + own.name);
    co_await ex::sleep_for(own.takes);
    if (own.fails) throw std::runtime_error(own.name + " failed");
    co_await say("done " + own.name);
}

/// A step may need only those before it, so there can be no cycle.
std::map<std::string, ex::shared_task<>> plan(const std::vector<step>& steps) {
    std::map<std::string, ex::shared_task<>> planned;
    for (const step& each : steps) {
        std::vector<ex::shared_task<>> needs;
        for (const std::string& name : each.needs) {
            if (!planned.contains(name))
                throw std::invalid_argument(each.name + " needs " + name + ", which is not before it");
            needs.push_back(planned.at(name));
        }
        if (!planned.emplace(each.name, ex::share(run_step(each, std::move(needs)))).second) {
            throw std::invalid_argument("two steps are called " + each.name);
        }
    }
    return planned;
}

ex::task<> build(std::vector<step> steps) {
    std::string outcome = "the build succeeded";
    try {
        std::vector<ex::shared_task<>> all;
        for (const auto& [name, work] : plan(steps)) all.push_back(work);
        co_await ex::when_all_range(std::move(all));
    } catch (const std::exception& error) {
        outcome = error.what();
    }
    co_await say(outcome);
}

}  // namespace

int main() {
    std::vector<step> steps{
        {"headers", {}, 2s},
        {"library", {"headers"}, 5s},
        {"tool", {"headers"}, 1s},
        {"program", {"library", "tool"}, 1s},
    };
    ex::test_context().run(build(steps));

    std::cout << '\n';
    steps[2].fails = true;
    ex::test_context().run(build(steps));

    std::cout << '\n';
    steps[0].needs = {"program"};
    ex::test_context().run(build(steps));
}
