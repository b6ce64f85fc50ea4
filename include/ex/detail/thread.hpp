// Starting a thread, and putting one to sleep for a time. With libstdc++ these call POSIX directly, as it
// does itself: its std::thread and timed waits instantiate some 200 templates, a tenth of a small program's
// build.
#pragma once

#include <condition_variable>
#include <mutex>

#include <ex/detail/clock.hpp>

#if defined(_GLIBCXX_USE_PTHREAD_COND_CLOCKWAIT) && !defined(_WIN32)

#include <pthread.h>

#include <ctime>

namespace ex::detail {

class thread {
public:
    /// Runs `Function(argument)`. Returns zero, or the system's error number if it has no thread to give.
    template <auto Function, class Argument>
    [[nodiscard]] int start(Argument* argument) noexcept {
        return ::pthread_create(&handle_, nullptr, &run<Function, Argument>, argument);
    }

    void join() const noexcept { ::pthread_join(handle_, nullptr); }

private:
    template <auto Function, class Argument>
    static void* run(void* argument) noexcept {
        Function(static_cast<Argument*>(argument));
        return nullptr;
    }

    pthread_t handle_{};
};

inline std::timespec as_timespec(ticks time) noexcept {
    constexpr ticks second = 1'000'000 * microsecond;
    std::timespec split{};
    split.tv_sec = time / second;
    split.tv_nsec = time % second;
    return split;
}

/// Both may return early.
inline void wait_until(std::condition_variable& wake, std::unique_lock<std::mutex>& lock,
                       ticks deadline) noexcept {
    const std::timespec until = detail::as_timespec(deadline);
    ::pthread_cond_clockwait(wake.native_handle(), lock.mutex()->native_handle(), CLOCK_MONOTONIC, &until);
}
inline void nap(ticks length) noexcept {
    const std::timespec split = detail::as_timespec(length);
    ::nanosleep(&split, nullptr);
}

}  // namespace ex::detail

#else

#include <cerrno>
#include <new>
#include <system_error>
#include <thread>

#include <ex/detail/config.hpp>

namespace ex::detail {

class thread {
public:
    template <auto Function, class Argument>
    [[nodiscard]] int start(Argument* argument) noexcept {
#if EX_HAS_EXCEPTIONS
        try {
            thread_ = std::thread(Function, argument);
        } catch (const std::system_error& refusal) {
            return refusal.code().value();
        } catch (const std::bad_alloc&) {
            return ENOMEM;
        }
#else
        thread_ = std::thread(Function, argument);
#endif
        return 0;
    }

    void join() noexcept { thread_.join(); }

private:
    std::thread thread_;
};

inline void wait_until(std::condition_variable& wake, std::unique_lock<std::mutex>& lock,
                       ticks deadline) noexcept {
    wake.wait_until(lock, clock::time_point(clock::duration(deadline)));
}
inline void nap(ticks length) noexcept { std::this_thread::sleep_for(clock::duration(length)); }

}  // namespace ex::detail

#endif
