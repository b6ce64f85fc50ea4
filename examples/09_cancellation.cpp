// Stop requests go down through the receivers, and `set_stopped` comes back up.

#include <atomic>
#include <iostream>
#include <optional>
#include <stdexcept>
#include <stop_token>
#include <thread>
#include <tuple>
#include <utility>

#include <ex/execution.hpp>

template <class Receiver>
class doorbell_operation : ex::immovable {
public:
    explicit doorbell_operation(Receiver receiver) : receiver_(std::move(receiver)) {}

    void start() noexcept {
        callback_.emplace(receiver_.get_stop_token(), on_stop{this});
        arrive();
    }

private:
    struct on_stop {
        void operator()() const noexcept { self->arrive(); }
        doorbell_operation* self;
    };

    // The callback can run before emplace() has returned, so whichever of the two is later completes.
    void arrive() noexcept {
        if (!one_arrived_.exchange(true, std::memory_order_acq_rel)) return;
        callback_.reset();  // first: completing may destroy the token's source, and this object
        std::cout << "  no longer waiting at the door\n";
        receiver_.set_stopped();
    }

    Receiver receiver_;
    std::atomic<bool> one_arrived_ = false;
    std::optional<std::stop_callback<on_stop>> callback_;
};

/// Waits for a guest who never comes. Only a stop request ends it.
struct doorbell {
    using value_tuple = std::tuple<>;

    template <class Receiver>
    doorbell_operation<Receiver> connect(Receiver receiver) && {
        return doorbell_operation<Receiver>(std::move(receiver));
    }
};

int main() {
    std::cout << "another thread asks to stop\n";
    std::stop_source bedtime;
    std::thread clock([&] { bedtime.request_stop(); });
    const auto result = ex::sync_wait(doorbell{} | ex::then([] { return "a guest"; }), bedtime.get_token());
    clock.join();
    std::cout << (result ? "  value\n" : "  stopped\n");

    std::cout << "a sibling fails\n";
    try {
        auto cook = ex::just() | ex::then([] { throw std::runtime_error("dinner is burnt"); });
        ex::sync_wait(ex::when_all(doorbell{}, std::move(cook)));
    } catch (const std::runtime_error& error) {
        std::cout << "  error: " << error.what() << '\n';
    }
}
