// What is instantiated merely by naming a type, and what a concept can answer without an error.
#include <coroutine>
#include <memory>
#include <type_traits>

#include "draft/parts.hpp"

namespace instantiation_test {  // It has a name, since the compilers would warn of the bodies that nothing
                                // uses.

using draft::rvalue_only, draft::sink;

template <class T>
T never_instantiated() {
    static_assert(!std::is_same_v<T, T>, "the body was instantiated");
}

template <class Token = ex::inplace_stop_token, class Scheduler = ex::inline_scheduler,
          class Allocator = std::allocator<int>>
struct unfinished : draft::declares<ex::set_value_t()> {
    using hop = ex::schedule_result_t<Scheduler>;

    Token query(ex::get_stop_token_t /*ask*/) const noexcept { return never_instantiated<Token>(); }
    Allocator query(ex::get_allocator_t /*ask*/) const noexcept { return never_instantiated<Allocator>(); }
    Scheduler query(ex::get_start_scheduler_t /*ask*/) const noexcept {
        return never_instantiated<Scheduler>();
    }
    hop schedule() const { return never_instantiated<hop>(); }
    unfinished get_env() const noexcept { return never_instantiated<unfinished>(); }

    template <class Receiver, class Operation = draft::leaf_operation<Receiver, ex::set_value_t>>
    Operation connect(Receiver /*receiver*/) const {
        return never_instantiated<Operation>();
    }
};

static_assert(std::is_same_v<ex::stop_token_of_t<unfinished<>>, ex::inplace_stop_token>);
static_assert(std::is_same_v<decltype(ex::get_allocator(unfinished<>{})), std::allocator<int>>);
static_assert(std::is_same_v<decltype(ex::get_start_scheduler(unfinished<>{})), ex::inline_scheduler>);
static_assert(std::is_same_v<decltype(ex::schedule(unfinished<>{})), unfinished<>::hop>);
static_assert(std::is_same_v<ex::env_of_t<unfinished<>>, unfinished<>>);
static_assert(
    std::is_same_v<ex::connect_result_t<unfinished<>, sink>, draft::leaf_operation<sink, ex::set_value_t>>);

/// Its body is right only for one kind of token.
struct needs_inplace_token {
    bool operator()(auto token) const { return ex::inplace_stop_token(token).stop_possible(); }
};

static_assert(
    ex::sender_in<decltype(ex::read_env(ex::get_stop_token) | ex::then(needs_inplace_token{})), ex::env<>>);

TEST_CASE("a dependent child is asked only with the environment that it will have", "[exec.snd.concepts]") {
    const auto child = ex::read_env(ex::get_stop_token) |
                       ex::then([](auto token) { return ex::inplace_stop_token(token).stop_possible(); });
    CHECK(draft::value_of(ex::when_all(ex::starts_on(ex::inline_scheduler{}, child))));
    CHECK(draft::value_of(ex::when_all(ex::just() | ex::let_value([child]() noexcept { return child; }))));
}

struct needs_a_promise {
    template <class Promise>
    std::suspend_never as_awaitable(Promise& /*promise*/) const noexcept {
        return {};
    }
};

TEST_CASE("an awaitable that needs a promise is a dependent sender", "[exec.getcomplsigs]") {
    STATIC_REQUIRE(ex::dependent_sender<needs_a_promise>);
    CHECK(draft::value_of(needs_a_promise{} | ex::then([] { return 7; })) == 7);
}

static_assert(std::is_invocable_v<ex::connect_t, rvalue_only<>, sink>);
static_assert(!std::is_invocable_v<ex::connect_t, const rvalue_only<>&, sink>);

template <class Sender>
concept can_be_waited_for = requires { ex::sync_wait_t::apply_sender(std::declval<Sender>()); };

static_assert(can_be_waited_for<rvalue_only<>> && !can_be_waited_for<const rvalue_only<>&>);

struct hidden_tag : private ex::sender_tag {};
struct not_a_sender {
    using sender_concept = hidden_tag;
};
struct not_forwarding : private ex::forwarding_query_t {};

static_assert(!ex::sender<not_a_sender>);
static_assert(!ex::forwarding_query(not_forwarding{}));
static_assert(!ex::scope_token<ex::counting_scope::token&>);
#ifdef __cpp_lib_jthread
static_assert(!ex::receiver<std::jthread>);  // although it has a get_stop_token
#endif

}  // namespace instantiation_test
