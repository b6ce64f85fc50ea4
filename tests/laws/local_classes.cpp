// An operation may be a local class of its `connect`, which clang compiles before its receiver's owner is
// complete.
#include <ex/testing.hpp>

#include <chrono>
#include <vector>

#include "laws/crossing.hpp"
#include "support/support.hpp"

namespace {
namespace local_classes {

using namespace std::chrono_literals;

template <class... Values>
struct sends {
    using sender_concept = ex::sender_tag;
    using completion_signatures = ex::completion_signatures<ex::set_value_t(Values...), ex::set_stopped_t()>;

    template <class Receiver>
    auto connect(Receiver receiver) const noexcept {
        struct operation {
            using operation_state_concept [[maybe_unused]] = ex::operation_state_tag;
            Receiver next;

            void start() & noexcept {
                if (ex::get_stop_token(ex::get_env(next)).stop_requested())
                    return ex::set_stopped(std::move(next));
                ex::set_value(std::move(next), Values{7}...);
            }
        };
        return operation{std::move(receiver)};
    }
};

struct local_scheduler {
    using scheduler_concept = ex::scheduler_tag;
    static constexpr bool declares_errors_only_as_a_formality = true;

    static sends<> schedule() noexcept { return {}; }
    static auto query(ex::get_forward_progress_guarantee_t /*ask*/) noexcept {
        return ex::forward_progress_guarantee::weakly_parallel;
    }
    bool operator==(const local_scheduler&) const = default;
};

ex::task<int> awaiting() { co_return co_await sends<int>{}; }

TEST_CASE("an operation that is a local class works under every kind of adaptor") {
    const sends<int> seven;
    const auto same = [](int value) { return value; };
    const auto is_seven = [](auto work) { return ex::sync_wait(std::move(work)) == std::tuple(7); };
    CHECK(is_seven(seven | ex::then(same) | ex::let_value([=](int) { return seven; }) |
                   ex::upon_stopped([] { return 0; })));
    CHECK(is_seven(seven | ex::stopped_as_error(0) | ex::bulk(ex::seq, 1, [](int, int) {})));
    CHECK(is_seven(ex::on(local_scheduler{}, seven) | ex::continues_on(local_scheduler{}) | ex::affine));
    CHECK(is_seven(seven | ex::finally(seven) | ex::retry({.attempts = 2})));
    CHECK(is_seven(ex::when_any(seven | ex::timeout(1h), ex::when_all(seven))));
    CHECK(is_seven(ex::with_scope([=](ex::nursery& scope) { return scope.spawn_future(seven); })));
    CHECK(is_seven(ex::share(laws::work(seven))));
    CHECK(is_seven(ex::starts_on(local_scheduler{}, awaiting())));
    CHECK(ex::test_context().run(seven | ex::let_value(ex::just)) == std::tuple(7));
    CHECK(ex::sync_wait(ex::for_each(std::vector{1}, 1, [=](int) { return seven | ex::repeat(2); })));
    CHECK(ex::sync_wait(ex::when_all_range(std::vector{seven})) == std::tuple(std::vector{7}));
}

}  // namespace local_classes
}  // namespace
