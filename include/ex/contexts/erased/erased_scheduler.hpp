// A scheduler of any type, behind a table of functions. task_scheduler and any_scheduler are built on it.
#pragma once

#include <cstddef>
#include <memory>
#include <new>
#include <type_traits>

#include <ex/algorithms/bulk.hpp>
#include <ex/algorithms/continues_on.hpp>
#include <ex/contexts/backend/parallel_bulk.hpp>
#include <ex/contexts/erased/proxy_sender.hpp>
#include <ex/contexts/pool/pool_context.hpp>
#include <ex/core/inline_scheduler.hpp>
#include <ex/core/time_scheduler.hpp>
#include <ex/kit/context_hold.hpp>

namespace ex::detail {

struct scheduler_storage {
    alignas(void*) std::byte bytes[2 * sizeof(void*)];
};

struct scheduler_functions {
    using storage = scheduler_storage;

    void (*copy)(const storage& from, storage& to) noexcept;  // both null if copying the bytes will do
    void (*destroy)(storage& self) noexcept;
    const void* type;  // the same for one type of scheduler, whatever its allocator
    const void* (*address)(const storage& self) noexcept;  // null if the scheduler is stored in place
    bool (*equals)(const storage& self, const void* other) noexcept;
    forward_progress_guarantee (*guarantee)(const storage& self) noexcept;
    bool (*runs_this_thread)(const storage& self, if_unknown guess) noexcept;
    context_hold (*hold)(const storage& self) noexcept;
    context_queue (*queue)(const storage& self) noexcept;
    void (*schedule)(const storage& self, receiver_proxy& proxy, scratch space) noexcept;
    void (*start_bulk)(const storage& self, const bulk_request& request) noexcept;
    time_point (*now)(const storage& self) noexcept;
    bool (*has_real_clock)(const storage& self) noexcept;
    void (*start_timer)(const storage& self, timer_setting setting, receiver_proxy& proxy,
                        scratch space) noexcept;
};

/// Completes at once, and says that this is on `Scheduler`, so that its domain takes what follows.
template <class Scheduler>
struct already_on : inline_sender {
    Scheduler scheduler;
    scheduler_attributes<Scheduler, set_value_t> get_env() const noexcept { return {scheduler}; }
};

template <class Scheduler>
struct EX_PROCESS_WIDE scheduler_type_id {
    static inline char id = 0;
};

/// The functions for one type of scheduler. A small one is stored in place, and a large one is shared. The
/// allocator is for an operation that does not fit the scratch memory.
template <class Scheduler, class Allocator = default_allocator>
struct EX_PROCESS_WIDE erased {
    struct parts {
        Scheduler scheduler;
        EX_NO_UNIQUE_ADDRESS Allocator allocator;
    };

    using storage = scheduler_storage;
    static constexpr bool is_small = sizeof(parts) <= sizeof(storage) && alignof(parts) <= alignof(storage);
    using held = std::conditional_t<is_small, parts, std::shared_ptr<parts>>;

    static const held& holder(const storage& self) noexcept {
        return *std::launder(static_cast<const held*>(static_cast<const void*>(self.bytes)));
    }

    static const parts& parts_in(const storage& self) noexcept {
        if constexpr (is_small) {
            return holder(self);
        } else {
            return *holder(self);
        }
    }

    /// A copy, because `schedule` need not be const and may destroy the original by completing.
    static Scheduler get(const storage& self) noexcept { return parts_in(self).scheduler; }

    static void copy(const storage& from, storage& to) noexcept {
        ::new (static_cast<void*>(to.bytes)) held(holder(from));
    }
    static void destroy(storage& self) noexcept { holder(self).~held(); }
    static const void* address(const storage& self) noexcept {
        return std::addressof(parts_in(self).scheduler);
    }
    static bool equals(const storage& self, const void* other) noexcept {
        return detail::same_scheduler(get(self),
                                      Scheduler(*std::launder(static_cast<const Scheduler*>(other))));
    }
    static forward_progress_guarantee guarantee(const storage& self) noexcept {
        return get_forward_progress_guarantee(get(self));
    }
    static bool runs_this_thread(const storage& self, if_unknown guess) noexcept {
        return detail::runs_this_thread(get(self), guess);
    }

    static context_hold hold(const storage& self) noexcept { return detail::hold_context_of(get(self)); }

    static context_queue queue(const storage& self) noexcept { return detail::queue_behind(get(self)); }

    static void schedule(const storage& self, receiver_proxy& proxy, scratch space) noexcept {
        const auto make = [&] {
            Scheduler scheduler = get(self);
            return ex::schedule(scheduler);
        };
        detail::run_for_proxy(make, proxy, space, parts_in(self).allocator);
    }

    static void start_bulk([[maybe_unused]] const storage& self, const bulk_request& request) noexcept {
        if constexpr (requires { get(self).start_bulk(request); }) {
            get(self).start_bulk(request);
        } else if constexpr (std::is_same_v<scheduler_domain_t<Scheduler>, parallel_domain>) {
            current_pool::start_bulk(request);
        } else if constexpr (std::is_same_v<scheduler_domain_t<Scheduler>, default_domain> ||
                             device_domain<scheduler_domain_t<Scheduler>>) {
            request.run_here();
        } else {
            const auto one = [items = &request.items](std::size_t index) noexcept {
                items->execute(index, index + 1);
            };
            const auto make = [&] {
                return ex::bulk(already_on<Scheduler>{{}, get(self)}, par, request.count, one);
            };
            detail::run_for_proxy(make, request.items, request.space, parts_in(self).allocator);
        }
    }

    static constexpr bool has_steady_clock = requires(const Scheduler& scheduler) {
        requires time_scheduler<Scheduler> && std::is_same_v<decltype(scheduler.now()), clock::time_point>;
    };

    static time_point now([[maybe_unused]] const storage& self) noexcept {
        if constexpr (has_steady_clock) {
            return get(self).now();
        } else {
            return detail::current_time();
        }
    }

    static bool has_real_clock(const storage& self) noexcept {
        return !has_steady_clock || detail::has_real_clock(get(self));
    }

    static void start_timer(const storage& self, timer_setting setting, receiver_proxy& proxy,
                            scratch space) noexcept {
        if constexpr (time_scheduler<Scheduler>) {
            const duration origin = setting.is_delay ? duration::zero() : now(self).time_since_epoch();
            const duration delay = setting.length > origin ? setting.length - origin : duration::zero();
            detail::run_for_proxy([&] { return ex::schedule_after(get(self), delay); }, proxy, space);
        } else {
            // The process's timers stand in. What follows must not run on the timer thread, so work that has
            // no threads of its own uses the default pool, as does work that is on that pool anyway.
            const bool on_default_pool =
                std::is_same_v<Scheduler, inline_scheduler> || default_pool::is_running_here();
            const auto make = [&] {
                pool_context& keeper = on_default_pool ? default_pool::get() : timer_pool::get();
                return ex::continues_on(timer_sender<pool_context>{&keeper, setting}, get(self));
            };
            detail::run_for_proxy(make, proxy, space);
        }
    }

    static constexpr bool is_trivial = std::is_trivially_copyable_v<held>;
    static constexpr scheduler_functions functions{is_trivial ? nullptr : &copy,
                                                   is_trivial ? nullptr : &destroy,
                                                   &scheduler_type_id<Scheduler>::id,
                                                   is_small ? nullptr : &address,
                                                   &equals,
                                                   &guarantee,
                                                   &runs_this_thread,
                                                   &hold,
                                                   &queue,
                                                   &schedule,
                                                   &start_bulk,
                                                   &now,
                                                   &has_real_clock,
                                                   &start_timer};
};

/// An allocator of the user's is kept only if a hop needs it, since it may make a small scheduler large.
template <class Scheduler, class Allocator>
concept needs_allocator =
    !is_std_allocator<Allocator> &&
    !fits_in<proxied_operation<schedule_result_t<Scheduler&>, default_allocator>>(hop_scratch_size);

template <class Scheduler, class Allocator>
using erased_with =
    erased<Scheduler,
           std::conditional_t<needs_allocator<Scheduler, Allocator>, Allocator, default_allocator>>;

class erased_scheduler {
public:
    template <class Scheduler, class Allocator, class Erased = erased_with<Scheduler, Allocator>>
    erased_scheduler(const Scheduler& scheduler, const Allocator& allocator) noexcept(Erased::is_small)
        : functions_(&Erased::functions) {
        using parts = typename Erased::parts;
        const auto make = [&] {
            if constexpr (needs_allocator<Scheduler, Allocator>) {
                return parts{scheduler, allocator};
            } else {
                return parts{scheduler, {}};
            }
        };
        void* memory = storage_.bytes;
        if constexpr (Erased::is_small) {
            ::new (memory) parts(make());
        } else {
            ::new (memory) std::shared_ptr<parts>(std::allocate_shared<parts>(allocator, make()));
        }
    }

    erased_scheduler(const erased_scheduler& other) noexcept
        : functions_(other.functions_), storage_(other.storage_) {
        if (functions_->copy != nullptr) functions_->copy(other.storage_, storage_);
    }

    erased_scheduler& operator=(const erased_scheduler& other) noexcept {
        if (this != &other) {
            this->~erased_scheduler();
            ::new (static_cast<void*>(this)) erased_scheduler(other);
        }
        return *this;
    }

    ~erased_scheduler() {
        if (functions_->destroy != nullptr) functions_->destroy(storage_);
    }

    bool operator==(const erased_scheduler& other) const noexcept {
        return functions_->type == other.functions_->type && functions_->equals(storage_, other.address());
    }

    /// The scheduler inside, or null if that is of another type.
    template <class Scheduler>
    [[nodiscard]] EX_HOT const Scheduler* target() const noexcept {
        if (functions_->type != &scheduler_type_id<Scheduler>::id) return nullptr;
        return std::launder(static_cast<const Scheduler*>(address()));
    }

    template <class Scheduler>
    [[nodiscard]] bool holds(const Scheduler& scheduler) const noexcept {
        return functions_->type == &scheduler_type_id<Scheduler>::id &&
               functions_->equals(storage_, std::addressof(scheduler));
    }

    [[nodiscard]] forward_progress_guarantee guarantee() const noexcept {
        return functions_->guarantee(storage_);
    }
    [[nodiscard]] bool runs_this_thread(if_unknown guess) const noexcept {
        return functions_->runs_this_thread(storage_, guess);
    }
    context_hold hold() const noexcept { return functions_->hold(storage_); }
    [[nodiscard]] context_queue queue() const noexcept { return functions_->queue(storage_); }
    [[nodiscard]] time_point now() const noexcept { return functions_->now(storage_); }
    [[nodiscard]] bool has_real_clock() const noexcept { return functions_->has_real_clock(storage_); }

    void schedule(receiver_proxy& proxy, scratch space) const noexcept {
        functions_->schedule(storage_, proxy, space);
    }
    void start_bulk(const bulk_request& request) const noexcept { functions_->start_bulk(storage_, request); }
    void start_timer(timer_setting setting, receiver_proxy& proxy, scratch space) const noexcept {
        functions_->start_timer(storage_, setting, proxy, space);
    }

private:
    [[nodiscard]] EX_HOT const void* address() const noexcept {
        return functions_->address != nullptr ? functions_->address(storage_) : storage_.bytes;
    }

    const scheduler_functions* functions_;
    scheduler_storage storage_{};
};

}  // namespace ex::detail
