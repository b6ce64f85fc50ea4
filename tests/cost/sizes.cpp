// Pins the sizes of typical operation states, with 64-bit pointers and a receiver of one pointer. It only
// has to compile, so it also checks platforms whose programs cannot be run here.
#include <chrono>
#include <cstddef>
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

template <std::size_t Expected, class Sender>
void pin(const Sender& /*sender*/) {
    static_assert(sizeof(ex::connect_result_t<Sender, receiver>) == Expected);
}

ex::task<int> answer() { co_return 42; }

}  // namespace

void pin_sizes(ex::run_loop& loop) {
    const auto scheduler = loop.get_scheduler();
    const auto multiply = [](int left, int right) { return left * right; };
    const auto increment = [](int value) { return value + 1; };
    const auto again = [](int value) { return ex::just(value); };
    const auto one = [] { return 1; };
    const auto job = ex::schedule(scheduler) | ex::then(one);

    pin<16>(ex::just(6, 7));
    pin<32>(ex::just(6, 7) | ex::then(multiply) | ex::then(increment));
    pin<64>(ex::just(1) | ex::let_value(again));
    pin<48>(job);
    pin<72>(ex::just(1) | ex::continues_on(scheduler));
    pin<72>(ex::starts_on(scheduler, ex::just(1)));
    pin<280>(ex::when_all(job, job));
    pin<112>(ex::schedule_after(scheduler, std::chrono::seconds(1)));
    // A task has buffers that suit any type, and Apple's ARM has no type that needs more than 8 bytes'
    // alignment.
    pin<alignof(std::max_align_t) == 8 ? 544 : 592>(answer());
}
