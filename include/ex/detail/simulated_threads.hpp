// Where ex::blocking leaves its calls under a test_context, which has one thread and must keep to it.
#pragma once

#include <ex/detail/config.hpp>
#include <ex/detail/intrusive_list.hpp>
#include <ex/detail/job.hpp>
#include <ex/detail/thread_state.hpp>

namespace ex::detail {

struct EX_PROCESS_WIDE simulated_threads {
    /// Those of the test_context whose work this thread is running, or null.
    static simulated_threads* here() noexcept {
        return current != nullptr && current->context == detail::driving_context() ? current : nullptr;
    }

    static inline thread_local constinit simulated_threads* current = nullptr;

    const void* context;
    intrusive_list<job> calls{};
};

}  // namespace ex::detail
