// A pipeline of a hundred steps stays within the compilers' default limit on the depth of templates.
#include <ex/execution.hpp>

constexpr auto increment = [](int value) { return value + 1; };

auto ten_more(ex::sender auto work) {
    const auto two = ex::then(increment) | ex::then(increment);
    return two(two(two(two(two(std::move(work))))));
}

auto fifty_more(ex::sender auto work) {
    return ten_more(ten_more(ten_more(ten_more(ten_more(std::move(work))))));
}

int main() {
    const auto [count] = ex::sync_wait(fifty_more(fifty_more(ex::just(0)))).value();
    return count == 100 ? 0 : 1;
}
