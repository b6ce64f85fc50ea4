#include <algorithm>
#include <atomic>
#include <chrono>
#include <ex/extras.hpp>
#include <ex/inspect.hpp>
#include <ex/testing.hpp>
#include <iomanip>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

#include "support/support.hpp"

namespace {
namespace trace_test {

/// The timeline without its times and padding: "1 start then; 1 start just; ...".
std::string story_of(const ex::trace& trace) {
    std::istringstream timeline(trace.timeline());
    std::string story;
    for (std::string line; std::getline(timeline, line);) {
        if (line.front() == '(') continue;
        std::istringstream words(line.substr(line.find("thread ") + 7));
        for (std::string word; words >> word;) story += word + ' ';
        story.back() = ';';
        story += ' ';
    }
    return story;
}

std::string json_of(const ex::trace& trace) {
    std::ostringstream out;
    trace.write_json(out << std::hex << std::setw(30));
    return out.str();
}

std::size_t count(const std::string& text, const std::string& part) {
    std::size_t found = 0;
    for (std::size_t at = 0; (at = text.find(part, at)) != std::string::npos; ++at) ++found;
    return found;
}

std::string at_line(int line) { return "  at trace.cpp:" + std::to_string(line); }

constexpr int inner_line = __LINE__ + 1;
ex::task<int> inner(test::script& plan) { co_return co_await test::play(plan); }
ex::task<int> outer(test::script& left, test::script& right) {
    auto [a, b] = co_await ex::when_all(inner(left), test::play(right) | ex::named("right"));
    co_return a + b;
}

ex::task<> visit(ex::thread_pool& pool) { co_await ex::schedule(pool.get_scheduler()); }

TEST_CASE("a trace records the start and the completion of every operation") {
    ex::trace trace;
    test::script plan{.how = test::channel::error, .value = 4};
    const auto work =
        test::play(plan) | ex::let_error([](int& code) { return ex::just(code); }) | ex::named("recover");
    CHECK(test::run(work | ex::traced(trace)) == "value(4)");
    CHECK(story_of(trace) ==
          "1 start traced; 1 start recover; 1 start let_error; 1 start scripted; 1 error scripted; "
          "1 start just; 1 value just; 1 value let_error; 1 value recover; 1 value traced; ");
    CHECK(trace.pending().empty());
    CHECK(trace.dropped() == 0);
    CHECK(count(json_of(trace), R"("ph": "b")") == 5);
    CHECK(count(json_of(trace), R"("ph": "e")") == 5);
}

TEST_CASE("a trace records a hop once, where it happens") {
    ex::trace trace;
    test::script plan{.when = test::timing::elsewhere};
    test::run(ex::traced(test::play(plan) | ex::then([](int) {}), trace));
    CHECK_THAT(story_of(trace),
               Catch::Matchers::EndsWith(
                   "1 start scripted; 2 hop scripted; 2 value scripted; 2 value then; 2 value traced; "));
}

TEST_CASE("a trace follows a task to another thread and back") {
    ex::trace trace;
    ex::thread_pool pool(1);
    ex::sync_wait(visit(pool) | ex::traced(trace));
    CHECK(story_of(trace) ==
          "1 start traced; 1 start task; 1 start co_await schedule; 2 hop co_await schedule; "
          "1 hop co_await schedule; 1 value co_await schedule; 1 value task; 1 value traced; ");
}

TEST_CASE("pending shows who waits for whom, through tasks, with places and stop requests") {
    ex::trace trace;
    ex::test_context context;
    ex::inplace_stop_source source;
    test::script left{.value = 1, .when = test::timing::later, .heeds_stop = false};
    test::script right{.when = test::timing::later};
    auto work = test::start(ex::starts_on(context.get_scheduler(), outer(left, right)) | ex::traced(trace),
                            test::stop_env(source));
    context.run_ready();
    CHECK_THAT(trace.pending(), Catch::Matchers::StartsWith("traced  at trace.cpp:") &&
                                    Catch::Matchers::EndsWith("`- starts_on\n"
                                                              "   `- task\n"
                                                              "      `- co_await when_all" +
                                                              at_line(inner_line + 2) +
                                                              " in outer\n"
                                                              "         |- co_await scripted" +
                                                              at_line(inner_line) +
                                                              " in inner\n"
                                                              "         `- right" +
                                                              at_line(inner_line + 2) +
                                                              " in outer\n"
                                                              "            `- scripted\n"));

    source.request_stop();
    CHECK_THAT(trace.pending(), Catch::Matchers::EndsWith("`- co_await scripted" + at_line(inner_line) +
                                                          " in inner  (asked to stop)\n"));
    CHECK_THAT(story_of(trace),
               test::contains("1 stop requested scripted; 1 stopped scripted; 1 stop requested right; "));
    left.finish();
    context.run_ready();
    CHECK(work.result() == "stopped");
    CHECK(trace.pending().empty());
}

TEST_CASE("deadlock_error shows the same tree, with or without a trace inside") {
    ex::trace trace;
    ex::test_context context;
    test::script lost{.when = test::timing::later, .heeds_stop = false};
    test::script fine;
    const auto stuck =
        Catch::Matchers::EndsWith("`- co_await scripted" + at_line(inner_line) + " in inner\n");
    CHECK_THROWS_WITH(context.run(outer(lost, fine)),
                      test::contains("\ntest_context  at trace.cpp:") && stuck);
    CHECK_THROWS_WITH(context.run(outer(lost, fine) | ex::traced(trace)),
                      test::contains("`- traced") && stuck);
    CHECK(trace.pending().empty());
    CHECK_THAT(story_of(trace),
               Catch::Matchers::EndsWith("1 abandoned co_await scripted; 1 abandoned co_await "
                                         "when_all; 1 abandoned task; 1 abandoned traced; "));
}

TEST_CASE("nested traces each hear what is inside them, once") {
    ex::trace first;
    ex::trace second;
    test::run(ex::just() | ex::traced(first) | ex::traced(second) | ex::traced(first));
    CHECK(first.size() == 8);
    CHECK(second.size() == 6);
}

TEST_CASE("a full trace keeps its latest events and says how many it dropped") {
    ex::trace trace(3);
    for (int round = 0; round < 10; ++round)
        test::run(ex::just() | ex::named(std::to_string(round)) | ex::traced(trace));
    CHECK(trace.size() == 3);
    CHECK(trace.dropped() == 57);
    CHECK(story_of(trace) == "1 value just; 1 value 9; 1 value traced; ");
    CHECK_THAT(trace.timeline(), Catch::Matchers::StartsWith("(57 earlier events were dropped)"));
    CHECK_THAT(json_of(trace), Catch::Matchers::EndsWith("\"dropped_events\": 57}}\n"));
    CHECK(count(json_of(trace), R"("ph": "b")") == 3);
}

TEST_CASE("the timeline goes to a stream whatever that stream's settings") {
    ex::trace trace;
    CHECK(test::run(ex::just(1) | ex::traced(trace)) == "value(1)");
    std::ostringstream out;
    trace.write_timeline(out << std::hex << std::setw(3000));
    CHECK(out.str() == trace.timeline());
}

TEST_CASE("pending cuts a long list short, and says by how much") {
    ex::trace trace;
    ex::test_context context;
    std::vector sleepers(1500, ex::sleep_for(std::chrono::seconds(1)));
    auto op = test::start(ex::starts_on(context.get_scheduler(), ex::when_all_range(std::move(sleepers))) |
                          ex::traced(trace));
    context.advance(std::chrono::seconds(0));
    const std::string tree = trace.pending();
    CHECK(count(tree, "\n") < 1500);
    CHECK(count(tree, "... and ") == 1);
    context.advance(std::chrono::seconds(1));
    CHECK(trace.pending().empty());
}

/// An adaptor as the tutorial writes them: it connects by the member, and keeps a connect_result_t.
template <class Child>
struct simple_wrapper {
    using value_tuple = typename Child::value_tuple;

    template <class Receiver>
    struct op : ex::immovable {
        op(Child&& from, Receiver next) : inner(std::move(from).connect(std::move(next))) {}
        void start() noexcept { inner.start(); }
        ex::connect_result_t<Child, Receiver> inner;
    };

    template <class Receiver>
    op<Receiver> connect(Receiver receiver) && {
        return {std::move(child), std::move(receiver)};
    }

    Child child;
};

TEST_CASE("an adaptor in the simple form is traced as one step") {
    ex::trace trace;
    CHECK(test::run(simple_wrapper<decltype(ex::just(1))>{ex::just(1)} | ex::traced(trace)) == "value(1)");
    CHECK(story_of(trace) ==
          "1 start traced; 1 start simple_wrapper; 1 value simple_wrapper; 1 value traced; ");
}

TEST_CASE("any name stays text in JSON") {
    using namespace std::string_literals;
    const auto [name, written] = GENERATE(table<std::string, std::string>({
        {"a\"b\\c\n\t\0\x1f"s, R"(a\"b\\c\n\t\u0000\u001f)"},
        {"\xC3\xA9\xE2\x82\xAC\xF0\x9F\x98\x80", "\xC3\xA9\xE2\x82\xAC\xF0\x9F\x98\x80"},
        {"\xFFz\xC3", "\xEF\xBF\xBDz\xEF\xBF\xBD"},
        {"\xED\xA0\x80", "\xEF\xBF\xBD\xEF\xBF\xBD\xEF\xBF\xBD"},
    }));
    ex::trace trace;
    CHECK(json_of(trace) == "{\"traceEvents\": [\n]}\n");
    test::run(ex::just() | ex::named(name) | ex::traced(trace));
    CHECK(count(json_of(trace), "{\"name\": \"" + written + "\", ") ==
          4);  // the operation's two ends, and two slices
    CHECK(count(json_of(trace), "just in " + written + '"') == 1);
}

/// A record of the JSON, which has one on each line.
struct record {
    std::string line;

    [[nodiscard]] double number(const std::string& key) const {
        return std::stod(line.substr(line.find('"' + key + "\": ") + key.size() + 4));
    }
    [[nodiscard]] bool covers(const record& other) const {
        return number("tid") == other.number("tid") && number("ts") <= other.number("ts") &&
               other.number("ts") <= end();
    }
    [[nodiscard]] double end() const { return number("ts") + number("dur"); }
};

std::vector<record> records_of(const std::string& json, const std::string& name, char phase) {
    const std::string start = R"({"name": ")" + name + R"(", "cat": "ex", "ph": ")" + phase;
    std::vector<record> found;
    std::istringstream lines(json);
    for (std::string line; std::getline(lines, line);) {
        if (line.starts_with(start)) found.push_back({line});
    }
    return found;
}

/// Returns only when two threads are in it at once.
void meet(std::atomic<int>& arrived) {
    const int needed = (arrived++ / 2 + 1) * 2;
    while (arrived < needed) std::this_thread::yield();
}

ex::task<> meet_in_task(std::atomic<int>& arrived) {
    co_await ex::just();
    meet(arrived);
}

template <class Sender>
ex::task<> await(Sender sender) {
    co_await std::move(sender);
}

TEST_CASE("work that ran in parallel has slices that overlap, on the named tracks of two threads") {
    ex::thread_pool pool({.workers = 2, .name = "crew"});
    const auto workers = pool.get_scheduler();
    std::atomic<int> arrived{0};
    const auto job = ex::schedule(workers) | ex::then([&] { meet(arrived); });
    const auto task = [&] { return ex::starts_on(workers, meet_in_task(arrived)); };
    const auto call = ex::blocking([&] { meet(arrived); });

    const auto check = [](auto work, const std::string& name, bool has_arrows) {
        CAPTURE(name);
        ex::trace trace;
        ex::sync_wait(std::move(work) | ex::traced(trace));
        const std::string json = json_of(trace);
        const std::vector<record> slices = records_of(json, name, 'X');
        const std::vector<record> heads = records_of(json, "hand-over", 'f');
        int overlaps = 0;
        for (const record& one : slices) {
            for (const record& other : slices) {
                if (one.number("tid") == other.number("tid") || one.number("tid") == 1 ||
                    other.number("tid") == 1 || one.end() < other.number("ts") ||
                    other.end() < one.number("ts"))
                    continue;
                ++overlaps;
                if (has_arrows)
                    CHECK(std::ranges::any_of(heads, [&](const record& head) { return one.covers(head); }));
            }
        }
        CHECK(overlaps >= 2);
        CHECK(records_of(json, "thread_name", 'M').size() == 3);
        CHECK(records_of(json, "hand-over", 's').size() == heads.size());
        CHECK(count(json, "pool worker)") == (name == "blocking" ? 0 : 2));
#ifdef __linux__
        CHECK(count(json, "(crew-") == count(json, "pool worker)"));
#endif
    };
    check(ex::when_all(job, job), "then", true);
    check(await(ex::when_all(job, job)), "job", true);
    check(await(ex::when_all(task(), task())), "meet_in_task", true);
    check(await(ex::when_all(call, call)), "blocking", true);
    check(await(ex::schedule(workers) | ex::bulk(ex::par, 2, [&](int) { meet(arrived); })), "bulk", false);
}

ex::task<> wait_between(test::script& plan) { co_await test::play(plan); }

TEST_CASE("a task has no slice for the time that it waits") {
    ex::trace trace;
    ex::test_context context;
    test::script plan{.when = test::timing::later};
    auto work = test::start(ex::starts_on(context.get_scheduler(), wait_between(plan)) | ex::traced(trace));
    context.run_ready();
    test::run(ex::just() | ex::named("meanwhile") | ex::traced(trace));
    plan.finish();
    context.run_ready();

    const std::string json = json_of(trace);
    const std::vector<record> slices = records_of(json, "wait_between", 'X');
    const record meanwhile = records_of(json, "meanwhile", 'X').at(0);
    REQUIRE(slices.size() == 2);
    CHECK(slices[0].end() <= meanwhile.number("ts"));
    CHECK(meanwhile.end() <= slices[1].number("ts"));
}

TEST_CASE("a trace can be read while other threads write it") {
    ex::trace trace(64);
    ex::thread_pool pool(1);
    std::atomic<bool> done{false};
    std::thread writer([&] {
        for (int round = 0; round < 200; ++round) ex::sync_wait(visit(pool) | ex::traced(trace));
        done = true;
    });
    bool always_rooted = true;
    while (!done) {
        const std::string tree = trace.pending();
        always_rooted =
            always_rooted && (tree.empty() || tree.starts_with("traced")) && json_of(trace).ends_with("}\n");
    }
    writer.join();
    CHECK(always_rooted);
    CHECK(trace.size() + trace.dropped() == 200 * 7);
}

}  // namespace trace_test
}  // namespace
