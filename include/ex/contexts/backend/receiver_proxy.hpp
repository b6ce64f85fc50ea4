// A receiver behind virtual functions, for schedulers whose type is known only at run time.
#pragma once

#include <cstddef>
#include <exception>
#include <optional>
#include <type_traits>

#include <ex/core/queries.hpp>
#include <ex/detail/small_buffer.hpp>
#include <ex/stop/inplace_stop_token.hpp>

namespace ex::parallel_scheduler_replacement {

/// What a backend completes: exactly one of the three functions, exactly once.
struct receiver_proxy {
    virtual void set_value() noexcept = 0;
    virtual void set_error(std::exception_ptr error) noexcept = 0;
    virtual void set_stopped() noexcept = 0;

    /// Asks the receiver's environment. The query supported is get_stop_token, as an inplace_stop_token.
    template <class Answer, class Query>
        requires std::is_class_v<Query>
    [[nodiscard]] std::optional<Answer> try_query(Query /*query*/) const noexcept {
        if constexpr (std::is_same_v<Query, get_stop_token_t> && std::is_same_v<Answer, inplace_stop_token>) {
            return stop_token();
        } else {
            return std::nullopt;
        }
    }

    /// The receiver's stop token, without the optional.
    [[nodiscard]] virtual inplace_stop_token stop_token() const noexcept { return {}; }

    /// The receiver's answers to the library's own queries.
    [[nodiscard]] virtual bool may_stop_here() const noexcept { return false; }
    [[nodiscard]] virtual detail::stop_slot* nearest_stop_slot() const noexcept { return nullptr; }

protected:
    ~receiver_proxy() = default;
};

/// What a backend runs for a bulk operation: every item once, and then a completion.
struct bulk_item_receiver_proxy : receiver_proxy {
    virtual void execute(std::size_t begin, std::size_t end) noexcept = 0;

protected:
    ~bulk_item_receiver_proxy() = default;
};

}  // namespace ex::parallel_scheduler_replacement

namespace ex::detail {

using parallel_scheduler_replacement::bulk_item_receiver_proxy;
using parallel_scheduler_replacement::receiver_proxy;

/// A bulk operation as a backend sees it.
struct bulk_request {
    bulk_item_receiver_proxy& items;
    std::size_t count;
    bool chunked;
    scratch space;
    bool is_awaited = false;  ///< the caller blocks until the loop has ended

    void run_here() const noexcept {
        items.execute(0, count);
        items.set_value();
    }
};

inline constexpr std::size_t hop_scratch_size = 64;
inline constexpr std::size_t bulk_scratch_size = 128;

}  // namespace ex::detail
