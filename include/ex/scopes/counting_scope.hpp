// A scope counts work that runs on its own, so that someone can wait for all of it.
//
//     ex::counting_scope scope;
//     for (auto& file : files) ex::spawn(ex::starts_on(pool, index(file)), scope.get_token());
//     ex::sync_wait(scope.join());
//
// A scope that was used must be joined before it is destroyed, or the program terminates.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <ex/kit/storage.hpp>
#include <ex/scopes/also_stopped_by.hpp>
#include <ex/scopes/join.hpp>
#include <ex/scopes/scope_counter.hpp>
#include <ex/scopes/wait.hpp>
#include <ex/stop/inplace_stop_token.hpp>

namespace ex {

/// A scope that only counts.
class simple_counting_scope {
public:
    /// The scope_token of this scope.
    class token {
    public:
        template <sender Sender>
        Sender&& wrap(Sender&& sender) const noexcept {
            return std::forward<Sender>(sender);
        }
        [[nodiscard]] detail::counted_association try_associate() const noexcept {
            return detail::counted_association::try_with(counter_);
        }

    private:
        friend simple_counting_scope;
        explicit token(detail::scope_counter* counter) noexcept : counter_(counter) {}
        detail::scope_counter* counter_;
    };

    static constexpr std::size_t max_associations = detail::scope_counter::max_associations;

    [[nodiscard]] token get_token() noexcept { return token(&counter_); }

    /// Refuses all further work.
    void close() noexcept { counter_.close(); }

    /// A sender that completes when no work is left. Work may still be added until then, but not after.
    detail::join_sender join() noexcept { return {{}, &counter_}; }

    /// A sender that completes when no work is left, and leaves the scope open. Beyond the standard.
    detail::wait_sender wait() noexcept { return {&counter_}; }

private:
    detail::scope_counter counter_;
};

/// A scope that can also ask all its work to stop.
class counting_scope {
public:
    /// The scope_token of this scope.
    class token {
    public:
        template <sender Sender>
        detail::also_stopped_by_sender<std::decay_t<Sender>> wrap(Sender&& sender) const
            noexcept(kit::nothrow_storable<Sender>) {
            return {{scope_->stop_.get_token(), std::forward<Sender>(sender)}};
        }
        [[nodiscard]] detail::counted_association try_associate() const noexcept {
            return detail::counted_association::try_with(&scope_->counter_);
        }

    private:
        friend counting_scope;
        explicit token(counting_scope* scope) noexcept : scope_(scope) {}
        counting_scope* scope_;
    };

    static constexpr std::size_t max_associations = detail::scope_counter::max_associations;

    [[nodiscard]] token get_token() noexcept { return token(this); }

    /// Refuses all further work.
    void close() noexcept { counter_.close(); }

    /// A sender that completes when no work is left. Work may still be added until then, but not after.
    detail::join_sender join() noexcept { return {{}, &counter_}; }

    /// A sender that completes when no work is left, and leaves the scope open. Beyond the standard.
    detail::wait_sender wait() noexcept { return {&counter_}; }

    /// Asks all work, present and future, to stop. It neither closes nor joins.
    void request_stop() noexcept { stop_.request_stop(); }

private:
    inplace_stop_source stop_;
    detail::scope_counter counter_;
};

}  // namespace ex
