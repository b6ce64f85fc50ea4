// Pins the sizes of typical operation states, with 64-bit pointers and a receiver of one pointer.
#include <chrono>
#include <cstddef>
#include <cstdio>
#include <exception>
#include <utility>

#include <ex/execution.hpp>

namespace {

struct receiver {
    using receiver_concept = ex::receiver_tag;
    ex::run_loop* loop;

    template <class... Values>
    static void set_value(Values&&... /*values*/) noexcept {}
    static void set_error(const std::exception_ptr& /*error*/) noexcept {}
    static void set_stopped() noexcept {}
    [[nodiscard]] auto get_env() const noexcept {
        return ex::prop{ex::get_start_scheduler, loop->get_scheduler()};
    }
};

template <class Sender>
bool has_size(const char* name, std::size_t expected, Sender&& /*sender*/) {
    const std::size_t size = sizeof(ex::connect_result_t<Sender, receiver>);
    std::printf("%-28s %4zu bytes%s\n", name, size, size == expected ? "" : "  <-- changed");
    return size == expected;
}

ex::task<int> answer() { co_return 42; }

}  // namespace

int main() {
    ex::run_loop loop;
    const auto scheduler = loop.get_scheduler();
    const auto multiply = [](int left, int right) { return left * right; };
    const auto increment = [](int value) { return value + 1; };
    const auto again = [](int value) { return ex::just(value); };
    const auto one = [] { return 1; };
    const auto job = ex::schedule(scheduler) | ex::then(one);

    bool pinned = has_size("just", 16, ex::just(6, 7));
    pinned &= has_size("just | then | then", 32, ex::just(6, 7) | ex::then(multiply) | ex::then(increment));
    pinned &= has_size("just | let_value", 64, ex::just(1) | ex::let_value(again));
    pinned &= has_size("schedule | then", 48, job);
    pinned &= has_size("just | continues_on", 72, ex::just(1) | ex::continues_on(scheduler));
    pinned &= has_size("starts_on(just)", 72, ex::starts_on(scheduler, ex::just(1)));
    pinned &= has_size("when_all of two jobs", 280, ex::when_all(job, job));
    pinned &= has_size("schedule_after", 112, ex::schedule_after(scheduler, std::chrono::seconds(1)));
    pinned &= has_size("task", 368, answer());
    return pinned ? 0 : 1;
}
