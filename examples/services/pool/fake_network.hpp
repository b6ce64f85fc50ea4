// Connections to nowhere, for the pool's example and its test. They are for one thread.
#pragma once

#include <chrono>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>

#include "connection_pool.hpp"

struct fake_network {
    static constexpr std::chrono::milliseconds delay{2};

    /// It answers with its address. The question "break" breaks it.
    class link : public connection {
    public:
        link(fake_network& network, std::string address) : network_(network), address_(std::move(address)) {
            ++network_.open;
        }

        ex::task<std::string> ask(std::string question) override {
            co_await ex::sleep_for(delay);
            is_broken_ = question == "break";
            if (is_broken_) throw std::runtime_error("the connection broke");
            co_return address_;
        }

        ex::task<> close() override {
            co_await ex::sleep_for(delay);
            --network_.open;
        }

        [[nodiscard]] bool is_broken() const override { return is_broken_; }

    private:
        fake_network& network_;
        std::string address_;
        bool is_broken_ = false;
    };

    /// The dial with the number `failing_dial` takes longer, and fails.
    ex::task<std::unique_ptr<connection>> dial(std::string address) {
        const bool fails = ++dials == failing_dial;
        co_await ex::sleep_for(fails ? 2 * delay : delay);
        if (fails) throw std::runtime_error("refused");
        co_return std::make_unique<link>(*this, std::move(address));
    }

    connection_pool::dialer dialer() {
        return [this](std::string address) { return dial(std::move(address)); };
    }

    int failing_dial = 0;
    int dials = 0;
    int open = 0;  ///< only close() lowers it
};
