// The thread that a pool's worker runs on. With libstdc++ it is a POSIX thread: starting a std::thread there
// instantiates about 150 templates, which is a noticeable part of a small program's build.
#pragma once

#include <version>

#if defined(__GLIBCXX__) && !defined(_WIN32)

#include <pthread.h>

#include <system_error>

namespace ex::detail {

class thread {
public:
    /// Runs `Function(argument)`. Throws std::system_error if the system has no thread to give.
    template <auto Function, class Argument>
    void start(Argument* argument) {
        const int error = ::pthread_create(&handle_, nullptr, &run<Function, Argument>, argument);
        if (error != 0) std::__throw_system_error(error);  // as std::thread does
        started_ = true;
    }

    void join_if_started() const noexcept {
        if (started_) ::pthread_join(handle_, nullptr);
    }

private:
    template <auto Function, class Argument>
    static void* run(void* argument) noexcept {
        Function(static_cast<Argument*>(argument));
        return nullptr;
    }

    pthread_t handle_{};
    bool started_ = false;
};

}  // namespace ex::detail

#else

#include <thread>

namespace ex::detail {

class thread {
public:
    template <auto Function, class Argument>
    void start(Argument* argument) {
        thread_ = std::thread(Function, argument);
    }

    void join_if_started() noexcept {
        if (thread_.joinable()) thread_.join();
    }

private:
    std::thread thread_;
};

}  // namespace ex::detail

#endif
