// A model is a small multithreaded test that Relacy runs in many interleavings. It fails on a data race, a
// deadlock, a livelock, a use after destruction, a leak or a broken expect().
#pragma once

#include <cstddef>
#include <cstring>
#include <ex/execution.hpp>
#include <new>
#include <utility>

namespace model {

/// Registers a model. `preemptions` bounds the systematic search; with 0 there is only the random one.
struct check {
    static inline const check* last = nullptr;

    const char* name;
    unsigned preemptions;
    void (*body)();
    const check* previous = std::exchange(last, this);
};

inline void expect(bool holds, const rl::debug_info& at = here()) noexcept {
    if (!holds) rl::ctx().fail_test("expect", rl::test_result_user_assert_failed, at);
}

/// One of the numbers below `count`. The search tries them all.
inline unsigned choose(unsigned count) noexcept { return rl::rand(count); }

/// Memory that is not atomic: two accesses, one a write, must be ordered.
class plain {
public:
    [[nodiscard]] int get(const rl::debug_info& at = here()) const noexcept { return value_(at).load(); }
    void set(int value, const rl::debug_info& at = here()) noexcept { value_(at).store(value); }
    void add(int more, const rl::debug_info& at = here()) noexcept { set(get(at) + more, at); }

private:
    rl::var<int> value_{0};
};

/// Runs `function` on another thread, and joins at the end of the block.
template <class Function>
class thread {
public:
    explicit thread(Function function) : function_(std::move(function)), running_([this] { function_(); }) {}
    thread(thread&&) = delete;
    ~thread() { running_.join(); }

private:
    Function function_;
    ex::detail::thread running_;
};

/// An object that the model destroys at a moment of its choosing. That leaves rubbish, as freeing might.
template <class T>
class doomed {
public:
    doomed() noexcept {}  // NOLINT: the storage is raw on purpose
    doomed(doomed&&) = delete;

    template <class... Args>
    T& emplace(Args&&... args) {
        return *::new (static_cast<void*>(bytes_)) T(std::forward<Args>(args)...);
    }
    T* operator->() noexcept { return std::launder(static_cast<T*>(static_cast<void*>(bytes_))); }

    void destroy() noexcept {
        operator->()->~T();
        for (volatile unsigned char& byte : bytes_) byte = 1;
    }

private:
    alignas(T) unsigned char bytes_[sizeof(T)];
};

/// A job that counts its runs, and reads what its submitter wrote.
struct counted_job : ex::detail::job {
    counted_job() noexcept : job([](job* self) noexcept { static_cast<counted_job*>(self)->runs.add(1); }) {}

    /// The submitter's write, which the run must come after.
    counted_job& prepared() noexcept {
        runs.set(0);
        return *this;
    }

    plain runs;
};

}  // namespace model

/// `MODEL("name", preemptions) { ... }` defines and registers a model.
#define MODEL(name, preemptions) MODEL_ON_LINE(name, preemptions, __LINE__)
#define MODEL_ON_LINE(name, preemptions, line) MODEL_NUMBERED(name, preemptions, line)
#define MODEL_NUMBERED(name, preemptions, line)                       \
    void body_##line();                                               \
    const model::check check_##line{name, preemptions, &body_##line}; \
    void body_##line()
