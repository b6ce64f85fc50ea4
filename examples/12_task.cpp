// A task is a coroutine that is a sender, and that can await senders.

#include <algorithm>
#include <iostream>
#include <string>
#include <thread>
#include <utility>

#include <ex/execution.hpp>

const std::thread::id main_thread = std::this_thread::get_id();

const char* here() { return std::this_thread::get_id() == main_thread ? "main" : "the pool"; }

ex::task<long> count_letter(std::string text, char letter) {
    std::cout << "  counting " << letter << " on " << here() << '\n';
    co_return static_cast<long>(std::ranges::count(text, letter));
}

template <ex::scheduler Scheduler>
ex::task<long> total(Scheduler pool, std::string text) {
    co_await ex::schedule(pool);  // goes to the pool, and comes straight back
    const long s = co_await count_letter(text, 's');
    const long p = co_await ex::starts_on(pool, count_letter(text, 'p'));
    std::cout << "  adding on " << here() << '\n';
    co_return s + p;
}

ex::task<> shout(std::string text) {
    // Named before the co_await: g++ 12.2 would destroy the capture twice if the lambda stood inside it.
    auto louder = ex::just() | ex::then([text] { return text + '!'; });
    std::cout << co_await std::move(louder) << '\n';
    co_await ex::just_stopped();
    std::cout << "never printed\n";
}

int main() {
    ex::thread_pool pool{2};
    const auto scheduler = pool.get_scheduler();

    std::cout << "started on main\n";
    auto [first] = ex::sync_wait(total(scheduler, "mississippi")).value();
    std::cout << "started on the pool\n";
    auto [second] = ex::sync_wait(ex::starts_on(scheduler, total(scheduler, "mississippi"))).value();
    std::cout << "totals: " << first << " and " << second << '\n';

    if (!ex::sync_wait(shout("halt"))) std::cout << "stopped\n";
}
