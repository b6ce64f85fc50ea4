// Threads that belong to the whole process. Each pool of them is made when it is first used, and made anew in
// a child of fork. None is destroyed: work may still use it while static objects are being torn down.
#pragma once

#include <cstddef>

#include <ex/detail/config.hpp>
#include <ex/detail/sync.hpp>
#include <ex/detail/thread_state.hpp>
#include <ex/detail/usable_cores.hpp>

namespace ex::detail {

/// A `Size` of zero is one thread for each core.
template <class Pool, std::size_t Size>
class EX_PROCESS_WIDE process_wide {
public:
    /// Throws std::system_error if the pool has yet to be made and the system has no threads to give.
    static Pool& get() {
        // Acquire pairs with the release in make().
        Pool* pool = instance.load(std::memory_order_acquire);
        return pool != nullptr && !pool->is_inherited() ? *pool : make(pool);
    }

    static bool is_running_here() noexcept {
        return per_thread.context != nullptr &&
               per_thread.context == instance.load(std::memory_order_relaxed);
    }

private:
    /// No lock, since a fork could leave one held. If two threads make a pool, one of them keeps it.
    EX_COLD static Pool& make(Pool* inherited) {
        const process_affinity for_new_threads;
        auto* made = new Pool(Size != 0 ? Size : detail::usable_cores());
        made->keep_for_process();

        if (instance.compare_exchange_strong(inherited, made, std::memory_order_acq_rel)) {
            if (inherited != nullptr) inherited->abandon();
            return *made;
        }
        delete made;
        return *inherited;
    }

    static_assert(sizeof(atomic<Pool*>) != 0);  // or nvcc takes the type below to be incomplete
    static inline atomic<Pool*> instance{nullptr};
};

}  // namespace ex::detail
