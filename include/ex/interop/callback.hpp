// The callback that from_callback hands out.
//
// An API may copy it, drop it, call it twice, or keep it long after the operation is gone. So the copies are
// on a list in the operation, and the first call cuts them all loose. The lock for that is static, because
// it must outlive both sides; this is what saves an allocation.
#pragma once

#include <cstdint>
#include <exception>
#include <mutex>
#include <system_error>
#include <type_traits>
#include <utility>

#include <ex/detail/intrusive_list.hpp>
#include <ex/detail/process.hpp>
#include <ex/detail/spin_lock.hpp>
#include <ex/kit/erased_error.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/stored_completion.hpp>
#include <ex/kit/user_code.hpp>

namespace ex {
namespace why {
struct list_the_types_of_these_arguments_in_the_angle_brackets_of_from_callback;
}  // namespace why

/// The error of from_callback when every copy of its callback has been destroyed without being called.
struct callback_dropped_error : std::exception {
    const char* what() const noexcept override { return "the callback was dropped without being called"; }
};

template <class... Values>
class callback;

namespace detail {

class EX_PROCESS_WIDE callback_locks {
public:
    static spin_lock* lock_for(const void* state) noexcept {
        free_at_fork<&lock_all, &unlock_all>::ensure();
        return &locks()[reinterpret_cast<std::uintptr_t>(state) / cache_line % count]
                    .lock;  // NOLINT: as a hash
    }

private:
    static constexpr std::size_t count = 8;

    struct alignas(cache_line) spaced_lock {
        spin_lock lock;
    };

    static spaced_lock* locks() noexcept {
        static spaced_lock all[count];
        return all;
    }

    static void lock_all() noexcept {
        for (std::size_t index = 0; index < count; ++index) locks()[index].lock.lock();
    }

    static void unlock_all() noexcept {
        for (std::size_t index = 0; index < count; ++index) locks()[index].lock.unlock();
    }
};

/// The part of the operation that its callback sees. The job is run once the result is there.
template <class... Values>
struct callback_state : kit::job {
    using kit::job::job;

    spin_lock* lock() const noexcept { return callback_locks::lock_for(this); }

    /// Under the lock. Whoever gets true has the sole right to call finish().
    bool detach_copies() noexcept {
        const bool any = !copies.empty();
        while (auto* copy = copies.pop_front()) copy->state_ = nullptr;
        return any;
    }

    template <class Channel, class... Args>
    void finish(Channel channel, Args&&... args) noexcept {
        result.store(channel, std::forward<Args>(args)...);
        succeeded = std::is_same_v<Channel, set_value_t>;
        run();
    }

    intrusive_list<const callback<Values...>> copies;
    bool succeeded = false;
    kit::stored_completion<completion_signatures<set_value_t(Values...), set_error_t(std::exception_ptr),
                                                 set_error_t(erased_error), set_stopped_t()>>
        result;
};

}  // namespace detail

/// Completes a from_callback. It can be copied, so it fits a std::function, and may be called on any thread.
/// The first call through any copy counts, and later ones do nothing. Beyond the standard.
template <class... Values>
class callback {
    using state = detail::callback_state<Values...>;

public:
    explicit callback(state& operation) noexcept : lock_(operation.lock()), state_(&operation) {
        operation.copies.push_back(this);
    }
    callback(const callback& other) noexcept { join(other); }
    callback(callback&& other) noexcept {
        join(other);
        other.leave();
    }
    callback& operator=(callback other) noexcept {
        leave();
        join(other);
        return *this;
    }
    ~callback() { leave(); }

    /// Sends the values.
    void operator()(Values... values) const noexcept { complete(ex::set_value, std::move(values)...); }

    /// For an API that reports an error code first: fails with it as a std::system_error, if it is set.
    void operator()(std::error_code error, Values... values) const noexcept {
        error ? set_error(error) : complete(ex::set_value, std::move(values)...);
    }

    template <class... Args,
              class Why = why::list_the_types_of_these_arguments_in_the_angle_brackets_of_from_callback>
        requires(!std::is_invocable_v<void(Values...), Args...>) &&
                (!std::is_invocable_v<void(std::error_code, Values...), Args...>)
    auto operator()(Args&&... args) const;

    /// Fails with any error, which arrives as a std::exception_ptr.
    template <class Error>
    void set_error(Error&& error) const noexcept {
        complete(ex::set_error, detail::erased_error::from(std::forward<Error>(error)));
    }

    void set_stopped() const noexcept { complete(ex::set_stopped); }

private:
    friend state;
    friend detail::intrusive_list<const callback>;

    template <class Channel, class... Args>
    void complete(Channel channel, Args&&... args) const noexcept {
        std::unique_lock guard(*lock_);
        state* operation = state_;
        if (operation == nullptr) return;
        operation->detach_copies();
        guard.unlock();
        operation->finish(channel, std::forward<Args>(args)...);
    }

    void join(const callback& other) noexcept {
        lock_ = other.lock_;
        const std::lock_guard guard(*lock_);
        state_ = other.state_;
        if (state_ != nullptr) state_->copies.push_back(this);
    }

    void leave() noexcept {
        std::unique_lock guard(*lock_);
        state* operation = std::exchange(state_, nullptr);
        if (operation == nullptr) return;
        operation->copies.remove(this);
        if (!operation->copies.empty()) return;
        guard.unlock();
        operation->finish(ex::set_error, detail::new_exception<callback_dropped_error>());
    }

    detail::spin_lock* lock_ = nullptr;  // guards the rest
    mutable state* state_ = nullptr;
    mutable const callback* next = nullptr;
    mutable const callback* previous = nullptr;
};

}  // namespace ex
