// A future is work that has begun. A sender is a description of work, and may never run at all.

#include <atomic>
#include <future>
#include <iostream>

#include <ex/execution.hpp>

int main() {
    std::atomic<int> pages_printed = 0;
    const auto print_page = [&] { return ++pages_printed; };

    {
        [[maybe_unused]] auto unwanted = std::async(std::launch::async, print_page);
    }  // blocks here until the page is out
    std::cout << "after dropping a future: " << pages_printed.exchange(0) << '\n';

    {
        [[maybe_unused]] auto unwanted = ex::just() | ex::then(print_page);
    }  // nothing had begun
    std::cout << "after dropping a sender: " << pages_printed << '\n';

    const auto job = ex::just() | ex::then(print_page);
    ex::thread_pool pool{2};
    ex::sync_wait(job);                                       // on this thread
    ex::sync_wait(ex::starts_on(pool.get_scheduler(), job));  // the same job, on the pool
    std::cout << "after running it twice:  " << pages_printed << '\n';
}
