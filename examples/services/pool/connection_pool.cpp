// Each connection has a task in the background, its keeper, which dials it, lends it and replaces it.
#include "connection_pool.hpp"

#include <chrono>
#include <limits>
#include <optional>
#include <stdexcept>

namespace {

using namespace std::chrono_literals;

constexpr auto dial_limit = 5s;
constexpr auto close_limit = 1s;
constexpr ex::retry_policy patiently{.attempts = std::numeric_limits<int>::max(),
                                     .delay = 100ms,
                                     .factor = 2,
                                     .max_delay = 10s,
                                     .jitter = 0.5};

/// A configuration that has been closed never changes again.
ex::task<> next_change(ex::watch<pool_config>::subscription& changes) {
    const std::optional<pool_config> latest = co_await changes.next();
    if (!latest) co_await ex::until_stopped();
}

}  // namespace

pool_config::pool_config(std::string address, std::size_t size) : address_(std::move(address)), size_(size) {
    if (size == 0 || size > largest_size)
        throw std::invalid_argument("a pool has from 1 to 1024 connections");
}

ex::task<> connection_pool::while_open(ex::task<> work) {
    const auto beside_keepers = [&](ex::nursery background) {
        background.spawn(add_keepers(background));
        return std::move(work) | ex::finally([background] { background.request_stop(); });
    };
    const auto run = [&] { return ex::with_scope(beside_keepers); };
    co_await (open() | ex::let_value(run) | ex::finally(close()));
}

ex::task<connection_pool::lease> connection_pool::borrow() {
    std::optional<lease> offered = co_await offers_.next();
    if (!offered) throw std::runtime_error("the pool is closed");
    co_return std::move(*offered);
}

/// Each connection goes into its slot as soon as it is made, so close() finds it even if another dial fails.
ex::task<> connection_pool::open() {
    const pool_config wanted = config_.get();
    while (slots_.size() != wanted.size()) slots_.push_back({slots_.size()});
    co_await ex::for_each(slots_, slots_.size(), [&](slot& own) { return dial(own, wanted.address()); });
}

ex::task<> connection_pool::close() {
    offers_.close();
    co_await ex::for_each(slots_, pool_config::largest_size, &hang_up);
}

ex::task<> connection_pool::add_keepers(ex::nursery background) {
    config_changes changes = config_.subscribe();
    for (std::size_t kept = 0;;) {
        co_await next_change(changes);
        const std::size_t size = config_.get().size();
        while (slots_.size() < size) slots_.push_back({slots_.size()});
        for (; kept != slots_.size(); ++kept) background.spawn(keep(slots_[kept]));
    }
}

ex::task<> connection_pool::keep(slot& own) {
    config_changes changes = config_.subscribe();
    co_await next_change(changes);  // its first item is the present value
    for (;;) {
        const pool_config wanted = config_.get();
        const bool is_needed = own.index < wanted.size();
        if (own.link && (!is_needed || own.address != wanted.address() || own.link->is_broken())) {
            co_await ex::unstoppable(hang_up(own));
        } else if (!is_needed) {
            co_await next_change(changes);
        } else if (!own.link) {
            const auto try_once = [&] { return dial(own, wanted.address()); };
            co_await ex::when_any(next_change(changes), ex::retry(try_once, patiently));
        } else {
            co_await lend(own, changes);
        }
    }
}

/// The answer comes when the lease is destroyed: by its borrower, or at once if the offer was withdrawn.
ex::task<> connection_pool::lend(slot& own, config_changes& changes) {
    ex::oneshot<> given_back;
    auto offer = offers_.send(lease(own.link.get(), std::move(given_back.reply)));
    co_await ex::as_result(ex::when_any(next_change(changes), std::move(offer)));
    co_await ex::unstoppable(ex::as_result(std::move(given_back.answer)));
    co_await ex::check_stop();
}

ex::task<> connection_pool::dial(slot& own, std::string address) {
    own.link = co_await (dial_(address) | ex::timeout(dial_limit));
    own.address = std::move(address);
}

/// A connection that fails to close is dropped all the same.
ex::task<> connection_pool::hang_up(slot& own) {
    const std::unique_ptr<connection> link = std::move(own.link);
    if (link) co_await ex::as_result(link->close() | ex::timeout(close_limit));
}
