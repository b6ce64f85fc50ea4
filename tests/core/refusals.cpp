// What is refused makes a concept false and leaves the build alone. tests/compile_fail has the messages.
#include "support/support.hpp"

#include <concepts>
#include <type_traits>

namespace {
namespace refusals_test {

struct sink {
    using receiver_concept = ex::receiver_tag;
    void set_value() && noexcept {}
    void set_error(const std::exception_ptr& /*error*/) && noexcept {}
    void set_stopped() && noexcept {}
};

template <bool Nothrow, std::size_t Alignment = alignof(void*)>
struct leaf {
    using sender_concept = ex::sender_tag;
    using completion_signatures = ex::completion_signatures<ex::set_value_t()>;

    template <class Receiver>
    struct alignas(Alignment) operation {
        using operation_state_concept = ex::operation_state_tag;
        Receiver receiver;
        void start() & noexcept(Nothrow) { ex::set_value(std::move(receiver)); }
    };

    template <class Receiver>
    operation<Receiver> connect(Receiver receiver) const noexcept {
        return {std::move(receiver)};
    }
};

template <class Sender>
using nested = decltype(ex::when_all(ex::just(), ex::unstoppable(std::declval<Sender>())));

static_assert(ex::sender_to<nested<leaf<true>>, sink>);
static_assert(ex::sender_in<nested<leaf<false>>> && !ex::sender_to<nested<leaf<false>>, sink>);
static_assert(!ex::sender_to<nested<ex::task<>>, sink>);

template <class Function, class... Args>
constexpr bool refuses = !std::invocable<Function, Args...> && !std::is_invocable_v<Function, Args...>;

static_assert(refuses<ex::starts_on_t, leaf<true>, ex::inline_scheduler>);
static_assert(refuses<ex::schedule_t, ex::thread_pool&> && refuses<ex::now_t, ex::inline_scheduler>);
static_assert(refuses<ex::sync_wait_t, ex::task<>&> && refuses<ex::connect_t, sink, leaf<true>>);
static_assert(refuses<ex::set_value_t, sink&> && refuses<ex::set_value_t, sink, int>);

template <class Left, class Right>
concept pipes = requires { std::declval<Left>() | std::declval<Right>(); };

static_assert(pipes<leaf<true>, ex::into_variant_t> && !pipes<ex::inline_scheduler, ex::into_variant_t>);
static_assert(!pipes<nested<leaf<true>>, int>);

struct their_step {};

template <class Sender>
int operator|(Sender /*sender*/, const their_step& /*step*/) {
    return 7;
}

TEST_CASE("the overload that explains a wrong pipe loses to anyone's own operator|") {
    CHECK((ex::just() | their_step{}) == 7);
}

TEST_CASE("an operation that is aligned like a broken one still runs") {
    CHECK(ex::sync_wait(ex::when_all(leaf<true, ex::detail::broken_alignment>{})).has_value());
}

}  // namespace refusals_test
}  // namespace
