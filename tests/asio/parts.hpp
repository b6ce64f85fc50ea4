// What the tests of this folder share.
#pragma once

#include "asio/either_asio.hpp"

#include "support/support.hpp"

#include <stdexcept>
#include <thread>

namespace asio_parts {

using asio::ip::tcp;

/// Runs what is ready, on this thread.
inline void run_ready(asio::io_context& context) {
    context.restart();
    context.poll();
}

struct connection {
    explicit connection(const asio::any_io_executor& executor) : client(executor), server(executor) {
        tcp::acceptor acceptor{executor, {asio::ip::address_v4::loopback(), 0}};
        server = std::get<0>(
            *ex::sync_wait(ex::when_all(acceptor.async_accept(ex::use_sender),
                                        client.async_connect(acceptor.local_endpoint(), ex::use_sender))));
    }

    tcp::socket client, server;
};

/// A call that notes where it is made and cancelled. It answers a cancellation with `answer`.
struct probe {
    asio::any_io_executor executor;
    std::thread::id* made_on;
    std::thread::id* cancelled_on;
    asio_error_code answer;

    template <class Handler>
    void operator()(Handler handler, bool throws) const {
        *made_on = std::this_thread::get_id();
        if (throws) throw std::runtime_error("refused");
        auto slot = asio::get_associated_cancellation_slot(handler);
        slot.assign([*this, waiting = std::move(handler)](asio::cancellation_type) mutable {
            *cancelled_on = std::this_thread::get_id();
            asio::post(executor, [error = answer, ready = std::move(waiting)]() mutable { ready(error, 7); });
        });
    }
};

}  // namespace asio_parts
