#pragma once

namespace ex::detail {

/// Something to run later. Operation states derive from it, so queueing one allocates nothing.
struct job {
    using function = void(job*) noexcept;

    explicit job(function* to_run) noexcept : execute(to_run) {}
    job(job&&) = delete;

    /// The job may be gone when this returns.
    void run() noexcept { execute(this); }

    function* execute;
    job* next = nullptr;
    job* previous = nullptr;
};

}  // namespace ex::detail
