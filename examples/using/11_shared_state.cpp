#include <chrono>
#include <iostream>
#include <optional>
#include <utility>

#include <ex/extras.hpp>

using namespace std::chrono_literals;

struct account {
    ex::mutex lock;
    int balance = 0;
};

ex::task<> deposit(account& savings, int amount) {
    const auto guard = co_await savings.lock.lock();
    const int before = savings.balance;
    co_await ex::sleep_for(1ms);  // stands for a write to a database
    savings.balance = before + amount;
}

using ticket_reply = ex::oneshot<int>::reply_type;

ex::task<> hand_out_tickets(ex::channel<ticket_reply>& requests) {
    int issued = 0;
    while (const std::optional<ticket_reply> reply = co_await requests.next()) reply->send(++issued);
}

ex::task<> take_two_tickets(ex::channel<ticket_reply>& requests) {
    for (int round = 0; round != 2; ++round) {
        auto [reply, answer] = ex::oneshot<int>();
        co_await requests.send(std::move(reply));
        const int ticket = co_await std::move(answer);
        std::cout << "ticket " << ticket << '\n';
    }
}

int main() {
    ex::thread_pool pool;
    const auto workers = pool.get_scheduler();

    account savings;
    ex::sync_wait(ex::when_all(ex::starts_on(workers, deposit(savings, 10)),
                               ex::starts_on(workers, deposit(savings, 5))));
    std::cout << "balance " << savings.balance << '\n';

    ex::channel<ticket_reply> requests{8};
    auto customer = take_two_tickets(requests) | ex::finally([&] { requests.close(); });
    ex::sync_wait(ex::when_all(ex::starts_on(workers, hand_out_tickets(requests)), std::move(customer)));
}
