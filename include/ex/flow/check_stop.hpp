// check_stop lets work that never waits be cancelled.
//
//     for (const tile& each : tiles) {
//         co_await ex::check_stop();   // the task ends here if it has been asked to
//         render(each);
//     }
#pragma once

#include <utility>

#include <ex/algorithms/just.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/attributes.hpp>
#include <ex/kit/operation_base.hpp>
#include <ex/kit/sender_base.hpp>
#include <ex/kit/storage.hpp>

namespace ex {
namespace detail {

template <class Receiver>
struct check_stop_operation : kit::operation_base<Receiver> {
    using check_stop_operation::operation_base::operation_base;

    void start() & noexcept {
        if (ex::get_stop_token(ex::get_env(this->receiver)).stop_requested()) {
            ex::set_stopped(std::move(this->receiver));
        } else {
            ex::set_value(std::move(this->receiver));
        }
    }
};

template <class Tag>
struct [[nodiscard]] check_stop_sender
    : kit::sender_base<check_stop_sender<Tag>, completion_signatures<set_value_t(), set_stopped_t()>, Tag,
                       kit::no_data> {
    using check_stop_sender::sender_base::connect;

    static constexpr bool completes_where_started = true;

    template <class Self, class Receiver>
    static check_stop_operation<Receiver> connect(Self&& /*self*/, Receiver receiver) noexcept {
        return check_stop_operation<Receiver>(std::move(receiver));
    }

    static constexpr kit::inline_attributes<set_value_t, set_stopped_t> get_env() noexcept { return {}; }
};

}  // namespace detail

/// `check_stop()` completes at once: as stopped if stop has been requested, or a timeout around it has run
/// out, and otherwise with no values. It does not allocate. Beyond the standard.
struct check_stop_t : kit::algorithm<check_stop_t, why::expected_no_arguments> {
    template <class Tag = check_stop_t>
    static constexpr detail::check_stop_sender<Tag> make_sender() noexcept {
        return {{kit::no_data{}}};
    }
};
inline constexpr check_stop_t check_stop{};

}  // namespace ex
