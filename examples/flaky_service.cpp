// Wraps an unreliable callback API, gives each attempt a time limit, and tries again. It runs in virtual
// time, so the seconds that it prints take no time at all and are the same on every run.

#include <chrono>
#include <functional>
#include <iostream>
#include <map>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include <ex/execution.hpp>
#include <ex/testing.hpp>

namespace {

using namespace std::chrono_literals;

enum class mood { hangs, is_busy, forgets, refuses, answers };

/// Stands for someone else's library. It reacts a second after each request, as its next mood says.
class price_service {
public:
    using handler = std::function<void(std::error_code, int cents)>;

    price_service(ex::test_context& context, std::vector<mood> moods)
        : context_(context), moods_(std::move(moods)) {}
    ~price_service() { context_.run(timers_.join()); }

    std::size_t request(const std::string& product, handler on_reply) {
        const std::size_t id = requests_++;
        log("request for " + product);
        pending_[id] = std::move(on_reply);
        ex::spawn(
            ex::schedule_after(context_.get_scheduler(), 1s) | ex::then([this, id]() noexcept { react(id); }),
            timers_.get_token());
        return id;
    }

    void cancel(std::size_t id) {
        log("cancelled");
        reply(id, std::errc::operation_canceled);
    }

    void log(const std::string& event) const {
        std::cout << context_.now().time_since_epoch() / 1s << " s: " << event << '\n';
    }

private:
    void react(std::size_t id) {
        switch (moods_.at(id)) {
            case mood::hangs: break;
            case mood::is_busy: log("busy"), reply(id, std::errc::device_or_resource_busy); break;
            case mood::forgets: log("handler dropped"), pending_.erase(id); break;
            case mood::refuses: log("refused"), reply(id, std::errc::permission_denied); break;
            case mood::answers: reply(id, {}, 1250); break;
        }
    }

    void reply(std::size_t id, std::errc error, int cents = 0) {
        if (const auto entry = pending_.extract(id)) entry.mapped()(make_error_code(error), cents);
    }

    ex::test_context& context_;
    std::vector<mood> moods_;
    std::size_t requests_ = 0;
    std::map<std::size_t, handler> pending_;
    ex::counting_scope timers_;
};

ex::sender auto ask_once(price_service& service, std::string product) {
    return ex::from_callback<int>([&service, product = std::move(product)](ex::callback<int> done) {
        const std::size_t id = service.request(product, std::move(done));
        return [&service, id] { service.cancel(id); };
    });
}

bool is_worth_retrying(const std::exception_ptr& error) {
    try {
        std::rethrow_exception(error);
    } catch (const std::system_error& failure) {
        return failure.code() != std::errc::permission_denied;
    } catch (...) {
        return true;
    }
}

ex::sender auto price_of(price_service& service, std::string product) {
    return ask_once(service, std::move(product)) | ex::timeout(3s) |
           ex::retry({.attempts = 4, .delay = 1s, .factor = 2}, is_worth_retrying);
}

void show(std::vector<mood> moods) {
    ex::test_context context;
    price_service service{context, std::move(moods)};
    try {
        const auto [cents] = context.run(price_of(service, "tea")).value();
        service.log("the price is " + std::to_string(cents));
    } catch (const std::system_error&) {
        service.log("gave up");
    }
}

}  // namespace

int main() {
    show({mood::hangs, mood::is_busy, mood::forgets, mood::answers});
    std::cout << '\n';
    show({mood::is_busy, mood::refuses});
}
