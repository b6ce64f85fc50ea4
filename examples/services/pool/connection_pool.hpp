// A pool of connections, which follows a configuration that may change while it runs.
#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <utility>

#include <ex/extras.hpp>

/// What the pool holds. Each is used by one task at a time.
class connection {
public:
    virtual ~connection() = default;

    virtual ex::task<std::string> ask(std::string question) = 0;
    virtual ex::task<> close() = 0;

    /// The pool replaces one that is broken when it is given back.
    [[nodiscard]] virtual bool is_broken() const = 0;
};

class pool_config {
public:
    static constexpr std::size_t largest_size = 1'024;

    /// Throws std::invalid_argument unless the size is from 1 to largest_size.
    pool_config(std::string address, std::size_t size);

    [[nodiscard]] const std::string& address() const noexcept { return address_; }
    [[nodiscard]] std::size_t size() const noexcept { return size_; }

private:
    std::string address_;
    std::size_t size_;
};

class connection_pool {
public:
    /// It may be called from several threads at once.
    using dialer = std::function<ex::task<std::unique_ptr<connection>>(std::string address)>;

    /// The use of one connection. Destroying it gives the connection back.
    class lease {
    public:
        connection* operator->() const noexcept { return link_; }

    private:
        friend connection_pool;
        lease(connection* link, ex::oneshot<>::reply_type keeper) noexcept
            : link_(link), keeper_(std::move(keeper)) {}

        connection* link_;
        ex::oneshot<>::reply_type keeper_;
    };

    /// This does nothing yet, so the destructor has nothing to wait for.
    connection_pool(dialer dial, ex::watch<pool_config>& config) : dial_(std::move(dial)), config_(config) {}

    /// Opens the pool, runs `work`, and closes the pool, however `work` ends. If a dial fails, it closes the
    /// other connections and fails without running `work`. Call it once.
    ex::task<> while_open(ex::task<> work);

    /// Waits for a connection that is free. It fails once the pool has closed.
    ex::task<lease> borrow();

private:
    /// The place of one connection. Only one task at a time touches it.
    struct slot {
        std::size_t index;
        std::unique_ptr<connection> link{};
        std::string address{};
    };

    using config_changes = ex::watch<pool_config>::subscription;

    ex::task<> open();
    ex::task<> close();
    ex::task<> add_keepers(ex::nursery background);
    ex::task<> keep(slot& own);
    ex::task<> lend(slot& own, config_changes& changes);
    ex::task<> dial(slot& own, std::string address);
    static ex::task<> hang_up(slot& own);

    dialer dial_;
    ex::watch<pool_config>& config_;
    std::deque<slot> slots_;        // which never moves them
    ex::channel<lease> offers_{0};  // so a connection stays with its keeper until somebody takes it
};
