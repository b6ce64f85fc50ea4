// Once work has been handed to a context, it may end and the context may be destroyed, while the thread that
// handed it over has yet to return. That thread must hold no copy of the scheduler by then: the destructor of
// one, such as an Asio strand, may touch its context.
#include "support/support.hpp"

#include <ex/extras.hpp>

#include <atomic>
#include <memory>
#include <thread>
#include <vector>

namespace {
namespace scheduler_copies_test {

using namespace std::chrono_literals;

struct hasty_context {
    std::atomic<const test::operation*> watched = nullptr;
    std::atomic<int> copies = 0, copies_at_end = -1, starts_in_progress = 0;
};

thread_local const hasty_context* running_here = nullptr;

/// Not a template, since each std::thread of a new function is slow to compile.
void run_on_new_thread(hasty_context& home, void (*complete)(void*), void* operation) noexcept {
    ++home.starts_in_progress;
    std::thread([&] {
        running_here = &home;
        complete(operation);
        int not_yet = -1;
        const test::operation* watched = home.watched;
        if (watched != nullptr && watched->done())
            home.copies_at_end.compare_exchange_strong(not_yet, home.copies);
    }).join();
    --home.starts_in_progress;
}

/// Its work runs on a new thread, and has ended before start() returns.
class hasty_scheduler {
public:
    using scheduler_concept = ex::scheduler_tag;

    explicit hasty_scheduler(hasty_context& context) noexcept : context_(&context) { ++context_->copies; }
    hasty_scheduler(const hasty_scheduler& other) noexcept : hasty_scheduler(*other.context_) {}
    hasty_scheduler& operator=(const hasty_scheduler& /*same*/) noexcept = default;
    ~hasty_scheduler() { --context_->copies; }

    template <class Receiver>
    struct operation {
        using operation_state_concept = ex::operation_state_tag;
        hasty_context* context;
        Receiver receiver;

        void start() & noexcept { run_on_new_thread(*context, &complete, this); }
        static void complete(void* self) {
            ex::set_value(std::move(static_cast<operation*>(self)->receiver));
        }
    };

    template <class Scheduler>
    struct sender {
        using sender_concept = ex::sender_tag;
        using completion_signatures = ex::completion_signatures<ex::set_value_t()>;
        Scheduler scheduler;

        template <class Receiver>
        operation<Receiver> connect(Receiver receiver) const noexcept {
            return {scheduler.context_, std::move(receiver)};
        }
        auto get_env() const noexcept {
            return ex::prop{ex::get_completion_scheduler<ex::set_value_t>, scheduler};
        }
    };

    auto schedule() const noexcept { return sender<hasty_scheduler>{*this}; }
    bool running_in_this_thread() const noexcept { return running_here == context_; }
    static constexpr auto query(ex::get_forward_progress_guarantee_t) noexcept {
        return ex::forward_progress_guarantee::parallel;
    }
    bool operator==(const hasty_scheduler&) const = default;

private:
    hasty_context* context_;
};

/// Starts `make(scheduler)` from outside, with that as its start scheduler, and counts the copies that are
/// left when it has ended.
template <class Make>
int copies_left(Make make) {
    hasty_context context;
    // One more hop makes sure that it ends there. The earlier ones have still not returned by then.
    test::operation op{ex::continues_on(make(hasty_scheduler(context)), hasty_scheduler(context)),
                       ex::prop{ex::get_start_scheduler, hasty_scheduler(context)}};
    context.watched = &op;
    op.start();
    op.wait();
    test::eventually([&] { return context.starts_in_progress == 0 && context.copies == 0; });
    return context.copies_at_end;
}

template <class Sender>
ex::task<> await_one(Sender sender) {
    co_await std::move(sender);
}

template <class Sender>
ex::task<> await_two(Sender sender) {
    auto both = ex::when_all(await_one(sender), await_one(sender));
    co_await std::move(both);
}

TEST_CASE("the thread that hands work to a scheduler keeps no copy of that scheduler") {
    hasty_context elsewhere;
    auto away = ex::schedule(hasty_scheduler(elsewhere));
    const auto ignore = [](auto&&...) {};
    const auto left_by = [](auto sender) { return copies_left([&](auto) { return std::move(sender); }); };

    CHECK(copies_left([](auto home) { return ex::schedule(ex::any_scheduler(home)); }) == 0);
    CHECK(copies_left([](auto home) { return ex::schedule(ex::task_scheduler(home)); }) == 0);
    CHECK(copies_left([](auto home) { return ex::schedule_after(ex::any_scheduler(home), 1ms); }) == 0);
    CHECK(copies_left([&](auto home) { return ex::continues_on(away, home); }) == 0);
    CHECK(copies_left([&](auto home) { return ex::starts_on(home, ex::just()); }) == 0);
    CHECK(copies_left(
              [&](auto home) { return ex::let_value(away, [home] { return ex::schedule(home); }); }) == 0);
    CHECK(copies_left([&](auto home) { return ex::reduce(home, std::vector{1, 2}, 0); }) == 0);
    CHECK(copies_left([&](auto home) {
              return ex::schedule(ex::any_scheduler(home)) | ex::bulk(ex::par, 2, ignore);
          }) == 0);
    CHECK(left_by(ex::on(hasty_scheduler(elsewhere), ex::just())) == 0);
    CHECK(left_by(ex::when_any(away, ex::until_stopped())) == 0);
    CHECK(left_by(ex::when_all_range(std::vector{away})) == 0);
    CHECK(left_by(ex::stop_when(away, ex::until_stopped())) == 0);
    CHECK(left_by(ex::timeout(away, 1h)) == 0);
    CHECK(left_by(ex::write_env(ex::unstoppable(away), ex::env<>())) == 0);
    CHECK(left_by(ex::any_sender<ex::set_value_t()>(away)) == 0);
    CHECK(left_by(await_one(ex::share(await_one(away)))) == 0);
    CHECK(left_by(ex::collect(ex::from_range(std::vector{1}) |
                              ex::transform([&](int) { return away | ex::then([] { return 1; }); }))) == 0);
    CHECK(left_by(ex::affine(away)) == 0);
    CHECK(left_by(await_one(away)) == 0);
    CHECK(left_by(await_one(ex::sleep_for(1ms))) == 0);
    CHECK(left_by(await_two(away)) == 0);
    CHECK(left_by(ex::repeat(away, 2)) == 0);
    CHECK(left_by(ex::repeat(ex::just(), 600)) == 0);
    CHECK(left_by(ex::retry(away)) == 0);
    CHECK(left_by(ex::finally(away, ex::just())) == 0);
    CHECK(left_by(ex::blocking(ignore)) == 0);
    CHECK(left_by(ex::sleep_for(1ms)) == 0);
    CHECK(left_by(ex::timeout(ex::sleep_for(1h), 1ms)) == 0);
    CHECK(left_by(ex::share(away)) == 0);
    CHECK(left_by(ex::for_each(std::vector{1, 2}, 1, [&](int) { return away; })) == 0);
    CHECK(left_by(ex::with_scope([&](ex::nursery& scope) { scope.spawn(away); })) == 0);
    CHECK(left_by(ex::with_scope([&](ex::nursery& scope) {
              return away | ex::then([&scope] { scope.spawn(ex::just()); });
          })) == 0);
    CHECK(left_by(ex::from_callback<>([](auto done) { std::thread(std::move(done)).detach(); })) == 0);

    ex::counting_scope scope;
    CHECK(left_by(ex::associate(away, scope.get_token())) == 0);
    CHECK(left_by(ex::just() | ex::let_value([&] { return ex::spawn_future(away, scope.get_token()); })) ==
          0);
    CHECK(left_by(scope.join()) == 0);
    ex::mutex lock;
    CHECK(left_by(ex::when_all(lock.lock() | ex::let_value([&](auto&) { return away; }),
                               lock.lock() | ex::then(ignore))) == 0);
    CHECK(test::eventually([&] { return elsewhere.starts_in_progress == 0; }));
}

}  // namespace scheduler_copies_test
}  // namespace
