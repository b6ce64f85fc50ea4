// The command line of the HTTP service, and its limits.
#pragma once

#include <boost/asio/ip/address.hpp>
#include <boost/asio/ssl/context.hpp>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "../arguments.hpp"

inline constexpr const char* usage = R"(usage: http_service [--OPTION VALUE]...
  --address      127.0.0.1
  --port         0, which picks a free one
  --certificate  a PEM file; with --key, it turns HTTPS on
  --key          a PEM file
  --https-port   0
  --database     an SQLite file with a table words(word, meaning); a few words are built in
  --io-threads   2
  --requests     256 at once; further ones get 503
  --deadline     2000 ms for the work of a request; then it gets 504
  --patience     30000 ms for a client to send a request, or to take a reply
  --grace        5000 ms from SIGTERM to the exit
)";

inline constexpr std::uint32_t largest_header = 8'192;
inline constexpr std::uint64_t largest_body = 65'536;
inline constexpr int most_connections = 4'096;  // further ones wait in the listen queue
inline constexpr int database_connections = 8;
inline constexpr std::size_t log_capacity = 4'096;
inline constexpr std::chrono::milliseconds between_log_writes{10};
inline constexpr std::chrono::milliseconds parting_limit{250};

struct settings {
    explicit settings(arguments given) {
        constexpr int day = 86'400'000;
        boost::system::error_code is_bad;
        address = boost::asio::ip::make_address(given.take_text("--address").value_or("127.0.0.1"), is_bad);
        if (is_bad) throw usage_error("--address needs an IP address");
        port = static_cast<std::uint16_t>(given.take_number("--port", 0, 0, 65'535));
        https_port = static_cast<std::uint16_t>(given.take_number("--https-port", 0, 0, 65'535));
        certificate = given.take_text("--certificate");
        key = given.take_text("--key");
        if (certificate.has_value() != key.has_value() || (https_port != 0 && !key))
            throw usage_error("HTTPS needs both --certificate and --key");
        database = given.take_text("--database");
        io_threads = static_cast<std::size_t>(given.take_number("--io-threads", 2, 1, 256));
        requests = given.take_number("--requests", 256, 1, most_connections);
        deadline = std::chrono::milliseconds(given.take_number("--deadline", 2'000, 1, day));
        patience = std::chrono::milliseconds(given.take_number("--patience", 30'000, 1, day));
        grace = std::chrono::milliseconds(given.take_number("--grace", 5'000, 100, day));
        (void)given.rest(0);
    }

    /// Nothing if HTTPS is off.
    [[nodiscard]] std::optional<boost::asio::ssl::context> load_tls() const {
        using context = boost::asio::ssl::context;
        if (!certificate) return std::nullopt;
        context tls(context::tls_server);
        tls.set_options(context::no_tlsv1 | context::no_tlsv1_1);
        tls.use_certificate_chain_file(*certificate);
        tls.use_private_key_file(*key, context::pem);
        return tls;
    }

    boost::asio::ip::address address;
    std::uint16_t port, https_port;
    std::optional<std::string> certificate, key, database;
    std::size_t io_threads;
    int requests;
    std::chrono::milliseconds deadline, patience, grace;
};
