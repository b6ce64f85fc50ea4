// What the HTTP service does with a request. It knows nothing of sockets.
#pragma once

#include <cstdint>
#include <exception>
#include <limits>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>

#include <ex/extras.hpp>

#include "../../factorise.hpp"
#include "database.hpp"
#include "factoring.hpp"
#include "messages.hpp"
#include "request_log.hpp"
#include "settings.hpp"

class application {
public:
    application(const settings& how, request_log& log) : how_(how), log_(log), places_(how.requests) {
        while (databases_.size() != database_connections) (void)databases_.try_send(database(how.database));
    }

    /// Whatever goes wrong with the work becomes a response.
    ex::task<response> answer(std::string_view path) {
        const ex::semaphore::permit place = places_.try_acquire();
        if (!place) co_return text_response(http::status::service_unavailable);
        std::string failure;
        try {
            co_return co_await (work_for(path) | ex::timeout(how_.deadline));
        } catch (const ex::timeout_error&) {
            co_return text_response(http::status::gateway_timeout);
        } catch (const std::exception& error) {
            failure = error.what();
        }
        co_await log_.add("failed: " + quoted_for_log(failure));
        co_return text_response(http::status::internal_server_error);
    }

    [[nodiscard]] std::string metrics() const {
        const ex::thread_pool_stats load = pool_.stats();
        return gauge("pool_workers", "Threads that compute.", load.workers) +
               gauge("pool_busy_workers", "Workers that are running a job.", load.busy) +
               gauge("pool_queued_jobs", "Jobs that wait for a worker.", load.queued) +
               gauge("database_idle_connections", "Connections that are free.", databases_.size()) +
               gauge("http_free_places", "Further requests that would be let in.", places_.available());
    }

private:
    ex::task<response> work_for(std::string_view path) {
        const std::size_t name_end = path.find('/', 1) + 1;  // zero if there is no second slash
        const std::string_view kind = path.substr(0, name_end);
        const std::optional<std::string> subject = percent_decoded(path.substr(name_end));
        if (!subject) co_return text_response(http::status::bad_request);
        if (kind == "/factors/") co_return co_await ex::starts_on(pool_.get_scheduler(), factorise(*subject));
        if (kind == "/words/") co_return co_await look_up(*subject);
        co_return text_response(http::status::not_found);
    }

    static ex::task<response> factorise(std::string_view digits) {
        const std::optional<std::uint64_t> number = parse(digits, std::numeric_limits<std::uint64_t>::max());
        if (!number)
            co_return text_response(http::status::bad_request, "expected a whole number below 2^64\n");
        factoring work(*number);
        while (work.advance()) co_await ex::check_stop();
        co_return text_response(http::status::ok, work.text());
    }

    ex::task<response> look_up(const std::string& word) {
        std::optional<database> taken = co_await databases_.next();
        const auto query = [&](std::stop_token stop) { return taken->meaning_of(word, std::move(stop)); };
        const auto give_back = [&] { (void)databases_.try_send(std::move(*taken)); };
        const std::optional<std::string> meaning = co_await (ex::blocking(query) | ex::finally(give_back));
        if (meaning) co_return text_response(http::status::ok, *meaning + '\n');
        co_await ex::check_stop();  // the query may have been cut short
        co_return text_response(http::status::not_found);
    }

    const settings& how_;
    request_log& log_;
    ex::thread_pool pool_;
    ex::semaphore places_;
    ex::channel<database> databases_{database_connections};
};
