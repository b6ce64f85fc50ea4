#pragma once

#include <ex/detail/config.hpp>

namespace ex::detail {

/// Something to run later. Operation states derive from it, so queueing one allocates nothing.
struct job {
    using function = void(job*) noexcept;

    EX_INLINE explicit job(function* to_run) noexcept : execute(to_run), next(nullptr), previous(nullptr) {}

    /// The job may be gone when this returns.
    EX_INLINE void run() noexcept { execute(this); }

    function* execute;
    job* next;
    job* previous;

protected:
    /// For a hot path on which the job is hardly ever queued. Set `execute` before it is.
    struct left_unset {};
    explicit job(left_unset /*tag*/) noexcept {}  // NOLINT: uninitialised on purpose

private:
    job(job&&) noexcept;  // NOLINT: not deleted, as in ex::immovable
};

}  // namespace ex::detail
