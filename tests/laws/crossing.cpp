// What is tried with each row and column. A story returns what went wrong, or nothing.
#include "laws/crossing.hpp"

#include <algorithm>
#include <chrono>
#include <random>
#include <thread>

#include "support/stress.hpp"
#include "support/support.hpp"

namespace {
namespace crossing {

using namespace laws;
using namespace std::chrono_literals;

constexpr int rivals_item = 100;

/// A row under some columns, and the count of what it has given out.
class subject {
public:
    subject(const row& kind, std::vector<const column*> steps) : kind_(kind), steps_(std::move(steps)) {}

    [[nodiscard]] bool has(trait wanted) const {
        const auto in_column = [&](const column* each) { return (each->traits & wanted) != 0; };
        const bool in_row = (kind_.traits & wanted) != 0;
        return wanted == selects ? in_row && std::all_of(steps_.begin(), steps_.end(), in_column)
                                 : in_row || std::any_of(steps_.begin(), steps_.end(), in_column);
    }

    [[nodiscard]] std::string name() const {
        std::string text = kind_.name;
        for (const column* each : steps_) text += " | " + each->name;
        return text;
    }

    void open(const surroundings& given) {
        around.emplace(given);
        waited_for = kind_.make(given.scope);
        taken = 0;
    }

    work adapt(work call) {
        work result = std::move(call) | ex::then([this](int item) { return ++taken, item; });
        for (const column* each : steps_) result = each->apply(std::move(result), *around);
        return result;
    }

    std::optional<surroundings> around;
    std::unique_ptr<source> waited_for;
    std::atomic<int> taken = 0;

private:
    const row& kind_;
    std::vector<const column*> steps_;
};

enum class moment { before, during };

/// Runs `call`, and `action` before it or once it has had time to begin its wait. Returns its item, or
/// `stop_as_value`. It must end where it began, as every row does.
ex::task<int> run_beside(work call, moment when, std::function<void()> action) {
    const ex::task_scheduler home = co_await ex::read_env(ex::get_start_scheduler);
    if (when == moment::before) action();
    const auto check_place = [&](int item) {
        if (!home.running_in_this_thread()) throw std::logic_error("it ended in another place");
        return item;
    };
    const auto as_value = [] { return stop_as_value; };
    const auto act = [&] {
        if (when == moment::during) action();
    };
    work checked = std::move(call) | ex::upon_stopped(as_value) | ex::then(check_place);
    co_return co_await ex::when_all(std::move(checked), ex::schedule(home) | ex::repeat(3) | ex::then(act));
}

/// The next item must be the one after those that were taken.
ex::task<std::string> check_rest(subject& it, int delivered, bool was_fed) {
    if (it.taken != delivered && !it.has(drops_at_stop)) co_return "an item was lost";
    if (!was_fed || it.taken != 0) it.waited_for->feed();
    try {
        const int item = co_await it.waited_for->call();
        if (item != unnumbered && item != it.taken + 1) co_return "the next item is " + std::to_string(item);
    } catch (const ex::stopped_error&) {
        if (!it.has(may_be_cut)) throw;
    }
    co_return "";
}

ex::task<std::string> undisturbed(subject& it, moment when) {
    const auto feed = [&] { it.waited_for->feed(); };
    const int item = co_await run_beside(it.adapt(it.waited_for->call()), when, feed);
    if (item != unnumbered && item != 1) co_return "it sent " + std::to_string(item);
    co_return co_await check_rest(it, 1, true);
}

work stopped_by(work call, const ex::inplace_stop_source& stop) {
    return ex::write_env(std::move(call), ex::prop{ex::get_stop_token, stop.get_token()});
}

ex::task<std::string> stopped_in_vain(subject& it, moment when) {
    if (it.has(ignores_stop)) co_return "";
    ex::inplace_stop_source stop;
    const auto request = [&] { stop.request_stop(); };
    const int item =
        co_await run_beside(stopped_by(it.adapt(it.waited_for->call_in_vain()), stop), when, request);
    if (item != stop_as_value) co_return "it was not stopped";
    co_return co_await check_rest(it, 0, false);
}

ex::task<std::string> stopped_after_its_item(subject& it, moment when) {
    ex::inplace_stop_source stop;
    const auto both = [&] {
        it.waited_for->feed();
        stop.request_stop();
    };
    const int item = co_await run_beside(stopped_by(it.adapt(it.waited_for->call()), stop), when, both);
    co_return co_await check_rest(it, item == stop_as_value ? 0 : 1, true);
}

/// A race against a read from `rival`, which counts in `effects`.
work race(work call, ex::channel<int>& rival, std::atomic<int>& effects) {
    return ex::when_any(std::move(call), rival.next() | ex::then([&](std::optional<int> item) {
                                             return ++effects, item.value();
                                         }));
}

template <bool RivalIsFirst>
ex::task<std::string> in_a_select(subject& it, moment when) {
    if (!it.has(selects)) co_return "";
    ex::channel<int> rival{1};
    std::atomic<int> rival_took = 0;
    const auto feed_both = [&] {
        if (!RivalIsFirst) it.waited_for->feed();
        (void)rival.try_send(rivals_item);
        if (RivalIsFirst) it.waited_for->feed();
    };
    const int item =
        co_await run_beside(race(it.adapt(it.waited_for->call()), rival, rival_took), when, feed_both);
    if (it.taken + rival_took != 1) co_return std::to_string(it.taken + rival_took) + " calls took effect";
    if (item == stop_as_value || (item == rivals_item) != (rival_took == 1))
        co_return "the winner's item was lost";
    co_return co_await check_rest(it, 1 - rival_took, true);
}

ex::task<std::string> failing_and_waiting_anew(subject& it, moment when) {
    if (!it.has(selects)) co_return "";
    ex::channel<int> rival{1};
    std::atomic<int> rival_took = 0;
    const auto feed_both = [&] {
        it.waited_for->feed();
        (void)rival.try_send(rivals_item);
    };
    const auto refuse = [](int item) {
        return item == stop_as_value ? item : throw std::runtime_error("bad item");
    };
    const auto wait_anew = [](const std::exception_ptr& /*error*/) { return endless(); };
    work arm = it.adapt(it.waited_for->call()) | ex::then(refuse) | ex::let_error(wait_anew);
    const int item = co_await run_beside(race(std::move(arm), rival, rival_took), when, feed_both);
    co_return item == rivals_item ? "" : "the rival was not heard";
}

using story = ex::task<std::string> (*)(subject&, moment);

const std::vector<std::pair<std::string, story>>& stories() {
    static const std::vector<std::pair<std::string, story>> list{
        {"undisturbed", undisturbed},
        {"stopped in vain", stopped_in_vain},
        {"stopped after its item", stopped_after_its_item},
        {"in a select, fed first", in_a_select<false>},
        {"in a select, fed second", in_a_select<true>},
        {"failing and waiting anew", failing_and_waiting_anew},
    };
    return list;
}

/// Gives the subject a new source, which outlives all the work in its nursery.
ex::task<std::string> tell(story tale, subject& it, moment when) {
    const ex::task_scheduler home = co_await ex::read_env(ex::get_start_scheduler);
    const auto body = [&](ex::nursery& scope) {
        it.open({home, scope});
        return tale(it, when) | ex::finally([scope] { scope.request_stop(); });
    };
    std::string fault;
    try {
        fault = co_await (ex::with_scope(body) | ex::timeout(20s));
    } catch (const std::exception& error) {
        fault = error.what();
    }
    it.waited_for.reset();
    co_return fault;
}

/// Calls `check(subject)` for each row, alone and under each column.
template <class Check>
void for_each_subject(Check check) {
    for (const row& kind : all<row>()) {
        subject alone(kind, {});
        check(alone);
        for (const column& step : all<column>()) {
            subject adapted(kind, {&step});
            check(adapted);
        }
    }
}

TEST_CASE("every wait keeps the laws under every adaptor, in every place", "[crossing]") {
    for (const place& where : all<place>()) {
        const auto run = where.open();
        for_each_subject([&](subject& it) {
            if (it.has(needs_threads) && !where.has_threads) return;
            for (const auto& [name, tale] : stories()) {
                for (const moment when : {moment::before, moment::during}) {
                    const std::string fault = run(tell(tale, it, when));
                    if (!fault.empty())
                        FAIL(it.name() << " on " << where.name << ", " << name
                                       << (when == moment::before ? " before: " : " during: ") << fault);
                }
            }
            SUCCEED();
        });
    }
}

TEST_CASE("a wait keeps the laws under three adaptors", "[crossing][seeded]") {
    std::vector<decltype(all<place>().front().open())> runs;
    for (const place& where : all<place>()) runs.push_back(where.open());
    const unsigned first_seed = test::first_seed();
    test::repeatedly([&](unsigned round) {
        std::mt19937 random(first_seed + round);
        const auto any_of = [&](const auto& list) -> const auto& { return list[random() % list.size()]; };
        const row& kind = any_of(all<row>());
        subject it(kind, {&any_of(all<column>()), &any_of(all<column>()), &any_of(all<column>())});
        const auto& [name, tale] = any_of(stories());
        const moment when = random() % 2 == 0 ? moment::before : moment::during;
        const std::size_t where = random() % runs.size();
        if (it.has(needs_threads) && !all<place>()[where].has_threads) return;
        INFO("seed " << first_seed + round << ": " << it.name() << " on " << all<place>()[where].name << ", "
                     << name);
        const std::string fault = runs[where](tell(tale, it, when));
        if (!fault.empty()) FAIL(fault);
        SUCCEED();
    });
}

/// For a pool of one. While the worker is held, another thread builds up a backlog and then requests the
/// stop.
ex::task<std::string> stopped_on_a_busy_pool(subject& it, moment /*when*/) {
    if (it.has(ignores_stop) || it.has(needs_threads)) co_return "";
    const ex::task_scheduler home = co_await ex::read_env(ex::get_start_scheduler);
    ex::inplace_stop_source stop;
    ex::simple_counting_scope backlog;
    int jobs_done = 0;
    int waited_for = 0;
    const auto from_outside = [&] {
        const auto job = ex::schedule(home) | ex::then([&]() noexcept { ++jobs_done; });
        for (int count = 0; count < 40; ++count) ex::spawn(job, backlog.get_token());
        stop.request_stop();
    };
    const auto hold_worker = [&] { std::thread(from_outside).join(); };
    const auto note = [&] { waited_for = jobs_done; };
    work noted = stopped_by(it.adapt(it.waited_for->call_in_vain()), stop) | ex::finally(note);

    // So many hops that the wait has begun, whatever hops it had to make first.
    const auto later = ex::schedule(home) | ex::repeat(80) | ex::then(hold_worker);
    co_await ex::when_all(std::move(noted) | ex::stopped_as_optional, later);
    co_await backlog.join();
    co_return waited_for <= 2 ? "" : "it waited for " + std::to_string(waited_for) + " jobs";
}

/// Another caller has come first, on a loop that nobody runs until the end.
ex::task<std::string> behind_a_bystander(subject& it, moment when) {
    if (!it.has(serves_many)) co_return "";
    ex::run_loop stalled;
    ex::counting_scope bystander;
    work first = it.waited_for->call();
    ex::spawn(ex::starts_on(stalled.get_scheduler(), std::move(first)) | ex::then([](int) noexcept {}) |
                  ex::upon_error([](auto) noexcept {}),
              bystander.get_token());
    stalled.poll();
    const auto let_it_end = [&] {
        bystander.request_stop();
        while (stalled.poll() != 0 || !ex::sync_wait(bystander.wait() | ex::stop_when(ex::sleep_for(0s)))) {
        }
        ex::sync_wait(bystander.join());
    };
    co_return co_await (undisturbed(it, when) | ex::finally(let_it_end));
}

void check_on_a_pool(int workers, story tale) {
    ex::thread_pool pool(workers);
    for_each_subject([&](subject& it) {
        INFO(it.name());
        const auto [fault] =
            ex::sync_wait(ex::starts_on(pool.get_scheduler(), tell(tale, it, moment::during))).value();
        if (!fault.empty()) FAIL(fault);
        SUCCEED();
    });
}

TEST_CASE("a cancelled wait goes before the backlog, under every adaptor", "[crossing]") {
    check_on_a_pool(1, stopped_on_a_busy_pool);
}

TEST_CASE("a wait does not need the loop of another caller, under every adaptor", "[crossing]") {
    check_on_a_pool(2, behind_a_bystander);
}

}  // namespace crossing
}  // namespace
