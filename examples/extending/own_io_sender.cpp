// A sender over a C callback API, which can be cancelled. It is built on the kit.

#include <chrono>
#include <exception>
#include <iostream>
#include <stdexcept>
#include <string>
#include <utility>

#include <ex/execution.hpp>
#include <ex/kit.hpp>

#include "resolver.hpp"

using namespace std::chrono_literals;

struct resolve_t {};

struct resolve_request {
    resolver* service;
    std::string name;
};

using resolve_signatures =
    ex::completion_signatures<ex::set_value_t(std::string), ex::set_error_t(std::exception_ptr),
                              ex::set_stopped_t()>;

template <class Receiver>
class resolve_operation : ex::kit::job {
public:
    using operation_state_concept = ex::operation_state_tag;

    resolve_operation(resolve_request request, Receiver receiver)
        : job(&complete), request_(std::move(request)), receiver_(std::move(receiver)) {}

    void start() & noexcept {
        receiver_.hold_context();
        id_ = resolver_start(request_.service, request_.name.c_str(), &on_answer, this);
        const auto token = ex::get_stop_token(ex::get_env(receiver_));
        if (call_.listen(this, token)) complete(this);
    }

    /// The kit calls this at a stop request.
    void cancel() noexcept {
        resolver_cancel(request_.service, id_);
        release();
    }

private:
    static void on_answer(void* user, resolver_status status, const char* address) noexcept {
        auto& self = *static_cast<resolve_operation*>(user);
        self.status_ = status;
        self.error_ = ex::kit::catch_exception([&] {
            if (status == resolver_unknown) throw std::runtime_error("unknown name: " + self.request_.name);
            if (status == resolver_found) self.address_ = address;
        });
        self.release();
    }

    void release() noexcept {
        if (call_.release()) receiver_.post(*this);
    }

    static void complete(job* base) noexcept {
        auto& self = *static_cast<resolve_operation*>(base);
        if (self.error_) {
            ex::set_error(std::move(self.receiver_), std::move(self.error_));
        } else if (self.status_ == resolver_cancelled) {
            ex::set_stopped(std::move(self.receiver_));
        } else {
            ex::set_value(std::move(self.receiver_), std::move(self.address_));
        }
    }

    resolve_request request_;
    ex::kit::returning_receiver<Receiver> receiver_;
    ex::kit::cancellable_call<resolve_operation, ex::stop_token_of_t<ex::env_of_t<Receiver>>> call_;
    long id_ = 0;
    resolver_status status_ = resolver_cancelled;
    std::string address_;
    std::exception_ptr error_;
};

struct resolve_sender : ex::kit::sender_base<resolve_sender, resolve_signatures, resolve_t, resolve_request> {
    using sender_base::connect;

    template <class Receiver>
    static resolve_operation<Receiver> connect(resolve_sender&& self, Receiver receiver) {
        return {std::move(self.data), std::move(receiver)};
    }
};

resolve_sender resolve(resolver& service, std::string name) {
    return {{resolve_request{&service, std::move(name)}}};
}

int main() {
    resolver service;
    for (const char* name : {"localhost", "nowhere", "slow"}) {
        const std::chrono::milliseconds limit = std::string(name) == "slow" ? 5ms : 1min;
        try {
            auto [address] = ex::sync_wait(resolve(service, name) | ex::timeout(limit)).value();
            std::cout << name << " is at " << address << '\n';
        } catch (const ex::timeout_error&) {
            std::cout << name << " took too long, and was cancelled\n";
        } catch (const std::runtime_error& error) {
            std::cout << error.what() << '\n';
        }
    }
}
