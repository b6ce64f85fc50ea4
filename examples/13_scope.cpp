// A scope keeps count of work that is started on the side, so that it can be waited for and cancelled.

#include <atomic>
#include <iostream>
#include <utility>

#include <ex/execution.hpp>

int main() {
    ex::thread_pool pool{2};
    const auto on_pool = [&](auto function) {
        return ex::schedule(pool.get_scheduler()) | ex::then(function);
    };
    std::atomic<int> delivered = 0;
    const auto deliver = [&]() noexcept { ++delivered; };

    ex::counting_scope morning;
    for (int parcel = 0; parcel < 100; ++parcel) ex::spawn(on_pool(deliver), morning.get_token());
    auto postage = ex::spawn_future(on_pool([] { return 250; }), morning.get_token());
    auto [pence] = ex::sync_wait(std::move(postage)).value();
    ex::sync_wait(morning.join());
    std::cout << "morning: " << delivered.exchange(0) << " parcels, " << pence << " pence\n";

    ex::counting_scope evening;
    evening.request_stop();
    for (int parcel = 0; parcel < 100; ++parcel) ex::spawn(on_pool(deliver), evening.get_token());
    ex::sync_wait(evening.join());
    std::cout << "evening: " << delivered << " parcels\n";
}
