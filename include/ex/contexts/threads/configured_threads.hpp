// Threads with a name, a stack size and functions to call at each end, none of which std::thread offers.
#pragma once

#include <cstddef>
#include <cstdio>
#include <stdexcept>
#include <string_view>
#include <thread>
#include <type_traits>
#include <utility>

#include <ex/contexts/threads/thread_set.hpp>
#include <ex/detail/exceptions.hpp>

#if __has_include(<pthread.h>)
#include <pthread.h>
#define EX_HAS_PTHREADS 1
#endif

namespace ex::detail {

/// Every system that names threads takes 15 bytes, and this leaves room for a dash and a number.
inline constexpr std::size_t longest_thread_name = 10;

/// Stack sizes are rounded up to this, which is a whole number of pages on every system.
inline constexpr std::size_t stack_unit = std::size_t{64} << 10U;

inline void name_this_thread([[maybe_unused]] const char* prefix,
                             [[maybe_unused]] std::size_t number) noexcept {
#if defined(__linux__) || defined(__APPLE__)
    char name[16];
    if (std::snprintf(name, sizeof(name), "%s-%zu", prefix, number) < 0) return;
#ifdef __APPLE__
    ::pthread_setname_np(name);
#else
    ::pthread_setname_np(::pthread_self(), name);
#endif
#endif
}

#ifdef EX_HAS_PTHREADS

class native_thread {
public:
    void start(std::size_t stack_size, void* (*body)(void*), void* argument) {
        pthread_attr_t attributes;
        check(::pthread_attr_init(&attributes));
        const rollback at_the_end([&] { ::pthread_attr_destroy(&attributes); });
        if (stack_size != 0 && ::pthread_attr_setstacksize(&attributes, stack_size) != 0) {
            detail::throw_exception(
                std::invalid_argument("ex::thread_pool: the system refuses this stack size"));
        }
        check(::pthread_create(&id_, &attributes, body, argument));
    }

    void join() const noexcept { ::pthread_join(id_, nullptr); }

private:
    static void check(int error) {
        if (error == 0) return;
        detail::throw_exception(
            described_system_error(error, "ex::thread_pool: the system refuses a thread"));
    }

    pthread_t id_{};
};

#else

class native_thread {
public:
    void start(std::size_t stack_size, void* (*body)(void*), void* argument) {
        if (stack_size != 0) {
            detail::throw_exception(
                std::invalid_argument("ex::thread_pool: a stack size needs POSIX threads"));
        }
        thread_ = std::thread(body, argument);
    }

    void join() noexcept { thread_.join(); }

private:
    std::thread thread_;
};

#endif

template <class Hook>
concept thread_hook = std::is_invocable_v<const Hook&> || std::is_invocable_v<const Hook&, std::size_t>;

struct no_hook {
    void operator()() const noexcept {}
};

template <class OnStart, class OnEnd>
class configured_threads final : public thread_maker {
public:
    configured_threads(std::string_view name, std::size_t stack_size, OnStart on_start, OnEnd on_end)
        : stack_size_((stack_size + stack_unit - 1) / stack_unit * stack_unit),
          on_start_(std::move(on_start)),
          on_end_(std::move(on_end)) {
        if (name.size() > longest_thread_name) {
            detail::throw_exception(
                std::invalid_argument("ex::thread_pool: a name can have 10 bytes at most"));
        }
        if (stack_size_ < stack_size) {
            detail::throw_exception(std::invalid_argument("ex::thread_pool: the stack size is too large"));
        }
        name.copy(name_, name.size());
    }

    // The pool's lock is held here.
    void* start(void (*body)(void*) noexcept, void* argument) override {
        auto* made = new started{this, body, argument, count_};
        rollback on_failure([made] { delete made; });
        made->handle.start(stack_size_, &run, made);
        on_failure.dismiss();
        ++count_;
        return made;
    }

    void join(void* made) noexcept override {
        static_cast<started*>(made)->handle.join();
        delete static_cast<started*>(made);
    }

private:
    struct started {
        const configured_threads* owner;
        void (*body)(void*) noexcept;
        void* argument;
        std::size_t number;
        native_thread handle{};
    };

    static void* run(void* made) noexcept {
        const started& self = *static_cast<started*>(made);
        if (self.owner->name_[0] != '\0') detail::name_this_thread(self.owner->name_, self.number);
        call(self.owner->on_start_, self.number);
        self.body(self.argument);
        call(self.owner->on_end_, self.number);
        return nullptr;
    }

    template <class Hook>
    static void call(const Hook& hook, [[maybe_unused]] std::size_t number) noexcept {
        const auto call_it = [&] {
            if constexpr (std::is_invocable_v<const Hook&, std::size_t>) {
                hook(number);
            } else {
                hook();
            }
        };
        if (detail::catch_exception(call_it))
            detail::terminate_because("a thread_pool's start or end function threw");
    }

    char name_[longest_thread_name + 1] = {};
    std::size_t stack_size_;
    OnStart on_start_;
    OnEnd on_end_;
    std::size_t count_ = 0;
};

}  // namespace ex::detail
