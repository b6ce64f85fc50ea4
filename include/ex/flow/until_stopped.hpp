// until_stopped waits for a stop request, and for nothing else.
//
//     ex::until_stopped() | ex::upon_stopped([&] { listener.close(); })
#pragma once

#include <ex/algorithms/just.hpp>
#include <ex/detail/spin_lock.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/waiting_line.hpp>
#include <ex/kit/waiting_sender.hpp>

namespace ex {

namespace detail {

/// It waits in a line of its own, where nobody will serve it.
struct endless_request : kit::waiter {
    using signatures = completion_signatures<set_stopped_t()>;

    explicit endless_request(kit::no_data /*data*/) noexcept {}

    endless_request* owner = this;
    spin_lock lock;
    kit::waiting_line own_line;

    kit::waiting_line& line() noexcept { return own_line; }
    static bool attempt(kit::served_waiters& /*others*/) noexcept { return false; }

    template <class Receiver>
    static void send_to(Receiver& /*receiver*/) noexcept {}
};

}  // namespace detail

/// `until_stopped()` completes as stopped when it is asked to stop, on the start scheduler. It does not
/// allocate. Beyond the standard.
struct until_stopped_t : kit::algorithm<until_stopped_t, why::expected_no_arguments> {
    template <class Tag = until_stopped_t>
    static kit::waiting_sender<Tag, detail::endless_request, kit::no_data> make_sender() noexcept {
        return {kit::no_data{}};
    }
};
inline constexpr until_stopped_t until_stopped{};

}  // namespace ex
