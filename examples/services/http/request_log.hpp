// The log of the HTTP service. Any task adds lines, and one task writes them out.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include <ex/extras.hpp>

#include "messages.hpp"
#include "settings.hpp"

inline constexpr ex::task_local<std::uint64_t> request_id;

class request_log {
public:
    /// Adds a line that begins with the id of the request. It waits only while the writer is far behind.
    ex::task<> add(std::string text) {
        const std::uint64_t* const id = co_await request_id.get();
        std::string line = "id=" + (id != nullptr ? std::to_string(*id) : "-") + ' ' + text + '\n';
        co_await lines_.send(std::move(line));
    }

    /// Runs until close(), and then writes what is left.
    ex::task<> write_out() {
        for (;;) {
            std::optional<std::string> text = co_await lines_.next();
            if (!text) co_return;
            if (!lines_.is_closed()) co_await ex::sleep_for(between_log_writes);
            for (std::size_t left = lines_.size(); left != 0; --left) *text += lines_.try_next().value();
            co_await ex::blocking([&] { print(*text); });
        }
    }

    void close() noexcept { lines_.close(); }
    [[nodiscard]] std::size_t backlog() const noexcept { return lines_.size(); }

private:
    ex::channel<std::string> lines_{log_capacity};
};
