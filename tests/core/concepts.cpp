#include "support/support.hpp"

#include <memory>
#include <string>
#include <system_error>
#include <variant>

namespace {
namespace concepts_test {

using ex::set_error_t, ex::set_stopped_t, ex::set_value_t;
using test::declaring, test::list, test::sends, test::sends_in;

// [exec.recv.concepts]
struct int_receiver {
    using receiver_concept = ex::receiver_tag;
    void set_value(int value) && noexcept { *got = value; }
    void set_error(std::error_code error) && noexcept { *got = -error.value(); }
    void set_stopped() && noexcept { *got = 0; }
    int* got;
};
struct derived_tag : ex::receiver_tag {};
struct by_derived_tag {
    using receiver_concept = derived_tag;
};
struct untagged {
    void set_value() && noexcept {}
};
struct throwing_move : int_receiver {
    test::fragile member;
};
struct move_only_receiver : int_receiver {
    std::unique_ptr<int> member;
};
static_assert(ex::receiver<int_receiver> && ex::receiver<const int_receiver&> &&
              ex::receiver<by_derived_tag>);
static_assert(!ex::receiver<int> && !ex::receiver<untagged> && !ex::receiver<throwing_move>);
static_assert(ex::receiver<move_only_receiver> && !ex::receiver<move_only_receiver&>);
static_assert(ex::receiver_of<int_receiver, ex::completion_signatures<set_value_t(short), set_stopped_t()>>);
static_assert(!ex::receiver_of<int_receiver, ex::completion_signatures<set_value_t()>>);

struct incomplete_operation;
struct rebuildable : int_receiver {
    static rebuildable make_receiver_for(incomplete_operation*) noexcept { return {}; }
};
static_assert(ex::inlinable_receiver<rebuildable, incomplete_operation>);
static_assert(!ex::inlinable_receiver<rebuildable, int> &&
              !ex::inlinable_receiver<int_receiver, incomplete_operation>);

// [exec.set.value], [exec.set.error], [exec.set.stopped]: rvalues only, whatever the member accepts.
struct lenient {
    using receiver_concept = ex::receiver_tag;
    void set_value(int) const noexcept {}
    void set_error(int) const noexcept {}
    void set_stopped() const noexcept {}
};
template <class Receiver>
constexpr int channels_open = std::is_nothrow_invocable_v<set_value_t, Receiver, int> +
                              std::is_nothrow_invocable_v<set_error_t, Receiver, int> +
                              std::is_nothrow_invocable_v<set_stopped_t, Receiver>;
static_assert(channels_open<lenient> == 3 && channels_open<lenient&> == 0);
static_assert(channels_open<const lenient> == 0 && channels_open<const lenient&> == 0);
static_assert(!std::is_invocable_v<set_value_t, int_receiver> &&
              !std::is_invocable_v<set_error_t, int_receiver, int>);

TEST_CASE("the completion functions call the receiver's members",
          "[exec.set.value][exec.set.error][exec.set.stopped]") {
    int got = 1;
    ex::set_value(int_receiver{&got}, 5);
    CHECK(got == 5);
    ex::set_error(int_receiver{&got}, std::error_code(3, std::generic_category()));
    CHECK(got == -3);
    ex::set_stopped(int_receiver{&got});
    CHECK(got == 0);
}

// [exec.opstate]
struct startable {
    void start() noexcept {}
};
struct tagged_operation : startable {
    using operation_state_concept = ex::operation_state_tag;
};
struct unstartable {
    using operation_state_concept = ex::operation_state_tag;
};
static_assert(ex::operation_state<tagged_operation>);
static_assert(!ex::operation_state<startable> && !ex::operation_state<unstartable> &&
              !ex::operation_state<int>);
static_assert(std::is_nothrow_invocable_v<ex::start_t, tagged_operation&>);
static_assert(!std::is_invocable_v<ex::start_t, tagged_operation> &&
              !std::is_invocable_v<ex::start_t, const tagged_operation>);

// [exec.snd.concepts], [exec.getcomplsigs]
struct by_alias {
    using sender_concept = ex::sender_tag;
    using completion_signatures = ex::completion_signatures<set_value_t(int)>;
};
struct without_env_parameter {
    using sender_concept = ex::sender_tag;
    template <class Self>
    static consteval auto get_completion_signatures() {
        return ex::completion_signatures<set_value_t(Self)>{};
    }
};
struct needs_env {
    using sender_concept = ex::sender_tag;
    template <class Self, class Env>
    static consteval auto get_completion_signatures() {
        return ex::completion_signatures<set_value_t(ex::stop_token_of_t<Env>)>{};
    }
};
struct declares_nothing {
    using sender_concept = ex::sender_tag;
};
struct enabled {
    using completion_signatures = ex::completion_signatures<set_value_t()>;
};
struct disabled : by_alias {};

}  // namespace concepts_test
}  // namespace

template <>
inline constexpr bool ex::enable_sender<concepts_test::enabled> = true;
template <>
inline constexpr bool ex::enable_sender<concepts_test::disabled> = false;

namespace {
namespace concepts_test {

static_assert(ex::sender<by_alias> && ex::sender<const by_alias&> && ex::sender<declares_nothing>);
static_assert(!ex::sender<int> && !ex::sender<void> && !ex::sender<int_receiver> &&
              !ex::sender<test::manual_scheduler>);
static_assert(ex::sender_in<enabled> && !ex::sender<disabled>);
static_assert(sends<by_alias, set_value_t(int)> && sends_in<by_alias, ex::env<>, set_value_t(int)>);
static_assert(sends_in<const without_env_parameter&, ex::env<>, set_value_t(const without_env_parameter&)>);
static_assert(ex::dependent_sender<needs_env> && !ex::sender_in<needs_env> &&
              !ex::dependent_sender<by_alias>);
static_assert(sends_in<needs_env, test::stoppable_env, set_value_t(ex::inplace_stop_token)>);
static_assert(!ex::sender_in<declares_nothing, ex::env<>> && !ex::sender_in<by_alias, ex::env<>, ex::env<>>);
static_assert(
    std::is_same_v<decltype(ex::get_completion_signatures<by_alias>()), by_alias::completion_signatures>);
static_assert(
    std::is_same_v<ex::completion_signatures_of_t<by_alias, ex::env<>>, by_alias::completion_signatures>);
static_assert(std::is_base_of_v<std::exception, ex::dependent_sender_error>);

using move_only_sender = decltype(ex::just(std::unique_ptr<int>()));
static_assert(ex::sender<move_only_sender> && !ex::sender<move_only_sender&>);
static_assert(ex::sender_to<decltype(ex::just(1)), int_receiver> &&
              !ex::sender_to<decltype(ex::just()), int_receiver>);

// [exec.cmplsig]
using varied = declaring<set_value_t(), set_value_t(int&, const char*), set_value_t(int, const char*),
                         set_error_t(const std::string&), set_error_t(std::string), set_stopped_t()>;
static_assert(
    std::is_same_v<ex::value_types_of_t<varied>, std::variant<std::tuple<>, std::tuple<int, const char*>>>);
static_assert(std::is_same_v<ex::value_types_of_t<varied, ex::env<>, list, list>,
                             list<list<>, list<int&, const char*>, list<int, const char*>>>);
static_assert(std::is_same_v<ex::error_types_of_t<varied>, std::variant<std::string>>);
static_assert(
    std::is_same_v<ex::error_types_of_t<varied, ex::env<>, list>, list<const std::string&, std::string>>);
static_assert(ex::sends_stopped<varied> && !ex::sends_stopped<by_alias> && !ex::sends_stopped<needs_env>);
static_assert(std::is_same_v<
              ex::value_types_of_t<by_alias, ex::env<>, std::type_identity_t, std::type_identity_t>, int>);
static_assert(std::is_same_v<ex::value_types_of_t<by_alias, ex::env<>, std::optional, std::optional>,
                             std::optional<std::optional<int>>>);
static_assert(!std::is_default_constructible_v<ex::error_types_of_t<by_alias>>);

template <class... Signatures>
concept are_signatures = requires { typename ex::completion_signatures<Signatures...>; };
static_assert(are_signatures<> && !are_signatures<int> && !are_signatures<void()>);
static_assert(!are_signatures<set_error_t()> && !are_signatures<set_error_t(int, int)> &&
              !are_signatures<set_stopped_t(int)>);

// [exec.sched], [exec.schedule]
struct no_guarantee {
    using scheduler_concept = ex::scheduler_tag;
    static declaring<set_value_t()> schedule() noexcept { return {}; }
    bool operator==(const no_guarantee&) const = default;
};
struct minimal_scheduler : no_guarantee {
    static auto query(ex::get_forward_progress_guarantee_t) noexcept {
        return ex::forward_progress_guarantee::parallel;
    }
};
struct incomparable : minimal_scheduler {
    bool operator==(const incomparable&) const = delete;
};
static_assert(ex::scheduler<minimal_scheduler> && ex::scheduler<const minimal_scheduler&>);
static_assert(!ex::scheduler<no_guarantee> && !ex::scheduler<incomparable> && !ex::scheduler<int> &&
              !ex::scheduler<by_alias>);
static_assert(std::is_same_v<ex::schedule_result_t<minimal_scheduler>, declaring<set_value_t()>>);
static_assert(std::is_nothrow_invocable_v<ex::schedule_t, minimal_scheduler> &&
              !std::is_invocable_v<ex::schedule_t, int>);

// [exec.connect]
static_assert(!std::is_invocable_v<ex::connect_t, int, int_receiver> &&
              !std::is_invocable_v<ex::connect_t, varied, int>);
static_assert(!std::is_invocable_v<ex::connect_t, move_only_sender&, int_receiver>);

TEST_CASE("connect does nothing until start, and takes any kind of receiver argument",
          "[exec.connect][exec.opstate.start]") {
    int got = 1;
    const int_receiver kept{&got};
    ex::connect_result_t<decltype(ex::just(5)), const int_receiver&> copied = ex::connect(ex::just(5), kept);
    auto moved = ex::connect(ex::just(1) | ex::then([](int n) noexcept { return n + 5; }),
                             move_only_receiver{{&got}, nullptr});
    CHECK(got == 1);
    ex::start(copied);
    CHECK(got == 5);
    ex::start(moved);
    CHECK(got == 6);
}

struct unqualified_connect : by_alias {
    template <class Receiver>
    auto connect(Receiver receiver) {
        return ex::connect(ex::just(5), std::move(receiver));
    }
};

TEST_CASE("an lvalue adaptor connects a child whose connect is not const", "[exec.snd.concepts]") {
    auto sender =
        ex::when_all(unqualified_connect{} | ex::then([](int n) { return n + 1; }), unqualified_connect{});
    CHECK(test::run(sender) == "value(6, 5)");
}

// [exec.inline.scheduler]
static_assert(ex::scheduler<ex::inline_scheduler> && ex::inline_scheduler{} == ex::inline_scheduler{});
static_assert(sends<ex::schedule_result_t<ex::inline_scheduler>, set_value_t()>);
static_assert(sends_in<ex::schedule_result_t<ex::inline_scheduler>, test::stoppable_env, set_value_t()>);
static_assert(test::connects_without_throwing<ex::schedule_result_t<ex::inline_scheduler>>);
static_assert(ex::get_forward_progress_guarantee(ex::inline_scheduler{}) ==
              ex::forward_progress_guarantee::weakly_parallel);

TEST_CASE("inline_scheduler completes inside start and ignores stop", "[exec.inline.scheduler]") {
    ex::inplace_stop_source source;
    source.request_stop();
    CHECK(test::start(ex::schedule(ex::inline_scheduler{}), test::stop_env(source)).result() == "value()");
}

}  // namespace concepts_test
}  // namespace
