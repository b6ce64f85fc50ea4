// Built with -Werror: the library must cause no warning in a user's coroutines and pipelines.
#include <ex/execution.hpp>

#include <memory>
#include <string>

#include "support/allocations.hpp"
#include "support/expect.hpp"

namespace {

ex::task<int> plain(std::string text) {
    co_return static_cast<int>((co_await ex::just(std::move(text))).size());
}

template <class Allocator>
ex::task<int> allocated(std::allocator_arg_t, Allocator, int n) {
    co_return n + co_await plain("ab");
}

struct object {
    ex::task<int> member(std::allocator_arg_t, test::arena_allocator<>) const { co_return n; }
    int n;
};

}  // namespace

int main(int count, char**) {
    test::arena arena;
    const test::arena_allocator<> allocator{arena};
    const object kept{4};
    const auto risky = [count](int n) { return count > 5 ? throw n : std::to_string(n); };
    const auto result = ex::sync_wait(ex::when_all(
        allocated(std::allocator_arg, allocator, 1), allocated(std::allocator_arg, std::allocator<char>{}, 2),
        kept.member(std::allocator_arg, allocator) | ex::then(risky) | ex::let_value(plain)));
    test::expect(result == std::tuple{3, 4, 1}, "the tasks give their values");
    test::expect(arena.made == 2 && arena.outstanding_bytes == 0,
                 "their frames come from the allocator and go back");
}
