// The text that the HTTP service reads and writes. None of it waits.
#pragma once

#include <boost/beast/http/error.hpp>
#include <boost/beast/http/message.hpp>
#include <boost/beast/http/string_body.hpp>

#include <cerrno>
#include <charconv>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

namespace http = boost::beast::http;
using request = http::request<http::string_body>;
using response = http::response<http::string_body>;

inline response text_response(http::status status, std::string text = {}) {
    response reply{status, 11};
    reply.set(http::field::content_type, "text/plain; charset=utf-8");
    reply.set("X-Content-Type-Options", "nosniff");
    if (status == http::status::service_unavailable) reply.set(http::field::retry_after, "1");
    if (status == http::status::method_not_allowed) reply.set(http::field::allow, "GET, HEAD");
    reply.body() = text.empty() ? std::string(http::obsolete_reason(status)) + '\n' : std::move(text);
    return reply;
}

inline void address_reply(response& reply, const request& asked, std::uint64_t id, bool keeps_open) {
    reply.set("X-Request-Id", std::to_string(id));
    reply.version(asked.version() == 10 ? 10 : 11);
    reply.keep_alive(keeps_open);
    reply.prepare_payload();
    if (asked.method() == http::verb::head) reply.body().clear();
}

/// The answer to a request that could not be read. There is none if the client has gone.
inline std::optional<http::status> refusal_for(boost::system::error_code error) {
    if (error == http::error::header_limit) return http::status::request_header_fields_too_large;
    if (error == http::error::body_limit) return http::status::payload_too_large;
    const bool is_malformed = error.category() == make_error_code(http::error::bad_method).category();
    if (is_malformed && error != http::error::end_of_stream) return http::status::bad_request;
    return std::nullopt;
}

/// The target, without its query.
inline std::string_view path_of(const request& asked) {
    const std::string_view target(asked.target().data(), asked.target().size());
    return target.substr(0, target.find('?'));
}

/// `caf%C3%A9` is `café`. Nothing if an escape is cut short.
inline std::optional<std::string> percent_decoded(std::string_view text) {
    std::string plain;
    while (!text.empty()) {
        auto byte = static_cast<unsigned char>(text[0]);
        const std::size_t length = byte == '%' ? 3 : 1;
        if (length == 3 &&
            (text.size() < 3 || std::from_chars(&text[1], &text[2] + 1, byte, 16).ptr != &text[2] + 1))
            return std::nullopt;
        plain += static_cast<char>(byte);
        text.remove_prefix(length);
    }
    return plain;
}

/// For the log. Whatever a client has sent, it can neither end the line nor send a terminal a command.
inline std::string quoted_for_log(std::string_view text) {
    constexpr std::string_view digits = "0123456789abcdef";
    std::string safe = "\"";
    for (const char letter : text) {
        const auto byte = static_cast<unsigned char>(letter);
        if (byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\') {
            safe += letter;
        } else {
            safe.append({'\\', 'x', digits[byte / 16], digits[byte % 16]});
        }
    }
    return safe + '"';
}

inline std::string log_text(const request& asked, const response& reply) {
    return quoted_for_log(std::string(asked.method_string()) + ' ' + std::string(asked.target())) + ' ' +
           std::to_string(reply.result_int());
}

inline void print(std::string_view text) {
    if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
        throw std::system_error(errno, std::generic_category(), "the log cannot be written");
}

struct request_counts {
    void add(unsigned status, std::chrono::steady_clock::duration taken) {
        ++by_status[status];
        time += taken;
    }

    void add(const request_counts& other) {
        for (const auto& [status, count] : other.by_status) by_status[status] += count;
        time += other.time;
    }

    std::map<unsigned, std::uint64_t> by_status;
    std::chrono::steady_clock::duration time{};
};

/// These write Prometheus's text format.
inline std::string metric_heading(const std::string& name, const char* type, const char* help) {
    return "# HELP " + name + ' ' + help + "\n# TYPE " + name + ' ' + type + '\n';
}

inline std::string gauge(const std::string& name, const char* help, std::size_t value) {
    return metric_heading(name, "gauge", help) + name + ' ' + std::to_string(value) + '\n';
}

inline std::string metrics_of(const request_counts& counts) {
    std::string text = metric_heading("http_requests_total", "counter", "Requests that have been answered.");
    std::uint64_t total = 0;
    for (const auto& [status, count] : counts.by_status) {
        text +=
            "http_requests_total{code=\"" + std::to_string(status) + "\"} " + std::to_string(count) + '\n';
        total += count;
    }
    const std::string name = "http_request_duration_seconds";
    return text + metric_heading(name, "summary", "Time from a request to its reply.") + name + "_sum " +
           std::to_string(std::chrono::duration<double>(counts.time).count()) + '\n' + name + "_count " +
           std::to_string(total) + '\n';
}
