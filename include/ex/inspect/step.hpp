// A step is the record of one watched operation. While that runs, the step is on a list.
//
// Traces can nest and share threads in any way, so there is one list and one lock for the whole process.
// Only watched work ever takes it.
#pragma once

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <new>
#include <string>
#include <utility>

#include <ex/core/observer.hpp>
#include <ex/detail/config.hpp>
#include <ex/detail/intrusive_list.hpp>
#include <ex/detail/process.hpp>
#include <ex/detail/slot.hpp>
#include <ex/inspect/event_log.hpp>
#include <ex/inspect/open_slice.hpp>
#include <ex/stop/stop_relay.hpp>

namespace ex::detail {

/// A `traced` operation or a test_context's run, which watches all that is inside it.
struct watcher {
    event_log* log = nullptr;  // null if it only wants to know what is pending
    const watcher* outer = nullptr;
};

class EX_PROCESS_WIDE step : public observer {
public:
    /// Guards the list, the steps on it, and every event_log.
    static inline std::mutex lock;
    static inline constinit intrusive_list<step> running{};

    static void take_lock() noexcept { lock.lock(); }
    static void release_lock() noexcept { lock.unlock(); }

    /// Whatever is about to use the lock calls this first.
    static void prepare_lock() noexcept { free_at_fork<&take_lock, &release_lock>::ensure(); }

    /// With neither a parent nor a watcher of its own, nobody is watching and the step does nothing.
    step(observer* parent, const step_origin& origin, std::string label = {}, watcher* own = nullptr) noexcept
        : parent_(static_cast<step*>(parent)),
          identity_{last_id.fetch_add(1, std::memory_order_relaxed) + 1, 0, origin, std::move(label)} {
        prepare_lock();
        if (const step* outer = parent_) {
            identity_.parent = outer->identity_.id;
            watchers_ = outer->watchers_;
            within_ = outer->within_;
        }
        if (!identity_.label.empty()) within_ = &identity_.label;
        if (own != nullptr) own->outer = std::exchange(watchers_, own);
    }
    step(step&&) = delete;
    virtual ~step() { end(ending::abandoned, false); }

    void begin() noexcept {
        if (watchers_ == nullptr) return;
        const std::lock_guard guard(lock);
        running.push_back(this);
        is_running_ = true;
        if (is_recorded()) started_ = moment::now();
        record(trace_event::kind::start);
        // The parent's work goes on in this step. An await may have other tasks that are still queued.
        if (parent_ != nullptr && !parent_->identity_.origin.awaited) parent_->handed_over_ = {};
        handed_over_ = {open_slice::current != nullptr ? open_slice::current->slice->id : 0, started_};
    }

    void note_stop_request() noexcept {
        const std::lock_guard guard(lock);
        if (!std::exchange(asked_to_stop_, true)) record(trace_event::kind::stop_request);
    }

    /// A stop request can end the operation before its listener has heard it, so it is looked for again.
    void end(ending how, bool stop_requested) noexcept {
        if (!is_running_) return;
        if (stop_requested) note_stop_request();
        const std::lock_guard guard(lock);
        record(trace_event::kind::end, how);
        running.remove(this);
        is_running_ = false;
    }

    /// Whether `matches(watcher)` for any of those that watch this step.
    template <class Matches>
    [[nodiscard]] bool has_watcher(Matches matches) const noexcept {
        const watcher* each = watchers_;
        while (each != nullptr && !matches(*each)) each = each->outer;
        return each != nullptr;
    }
    [[nodiscard]] bool is_recorded() const noexcept {
        return has_watcher([](const watcher& each) { return each.log != nullptr; });
    }

    [[nodiscard]] const step_identity& identity() const noexcept { return identity_; }
    [[nodiscard]] bool asked_to_stop() const noexcept { return asked_to_stop_; }
    [[nodiscard]] bool is_pinned() const noexcept { return is_pinned_; }

    observer* begin_await(const void* task, const step_origin& origin,
                          inplace_stop_token token) noexcept final;
    observer* end_await(const void* /*task*/, ending /*how*/) noexcept override { return this; }

    void pin() noexcept final {
        const std::lock_guard guard(lock);
        is_pinned_ = true;
    }

    void note_visit() noexcept final {
        if (!is_recorded()) return;
        const std::lock_guard guard(lock);
        record(trace_event::kind::hop);
        remember_place();
    }

    void note_hand_over() noexcept final {
        if (!is_recorded()) return;
        const std::lock_guard guard(lock);
        remember_place();
    }

    run_record* begin_run(const char* part, const void* task) noexcept final {
        return begin_slice(part, task, *this);
    }

    /// The step above this one begins to deal with its completion. At a faulty second one, that step may be
    /// gone.
    run_record* begin_parents_run() noexcept {
        return is_running_ && parent_ != nullptr ? parent_->begin_slice(nullptr, nullptr, *this) : nullptr;
    }

    step* next = nullptr;
    step* previous = nullptr;

protected:
    /// A task's slice learns the function's name from its awaits.
    void name_slice_of(const void* task) const noexcept {
        const open_slice* open = open_slice::current;
        if (open == nullptr || open->task != task) return;
        const std::lock_guard guard(lock);
        open->slice->task_function = identity_.origin.where.function;
    }

    step* parent_;

private:
    template <class Function>
    void for_each_log(Function use) const noexcept {
        for (const watcher* each = watchers_; each != nullptr; each = each->outer) {
            if (each->log != nullptr && !has_same_log_outside(*each)) use(*each->log);
        }
    }

    void record(trace_event::kind what, ending how = {}) const noexcept {
        for_each_log([&](event_log& log) {
            const moment when = what == trace_event::kind::start ? started_ : moment::now();
            log.events.add([&] { return trace_event{identity_, started_, when, what, how}; });
        });
    }

    void remember_place() noexcept {
        if (open_slice::current != nullptr) handed_over_ = {open_slice::current->slice->id, moment::now()};
    }

    /// If the thread was running nothing, the work has come from where `source` was handed over.
    run_record* begin_slice(const char* part, const void* task, const step& source) const noexcept {
        if (!is_recorded()) return nullptr;
        open_slice* opened = nullptr;
        (void)kit::catch_exception([&] {
            auto slice = std::make_shared<thread_slice>();
            slice->id = last_id.fetch_add(1, std::memory_order_relaxed) + 1;
            slice->step = identity_;
            slice->part = part;
            if (within_ != nullptr) slice->within = *within_;
            const bool is_outermost = open_slice::current == nullptr;
            if (is_outermost) slice->thread_name = detail::name_of_this_thread();

            const std::lock_guard guard(lock);
            if (is_outermost) slice->source = source.handed_over_;
            slice->began = moment::now();
            opened = new (std::nothrow) open_slice(slice, task, lock);
            if (opened == nullptr) return;
            for_each_log([&](event_log& log) { log.slices.add([&] { return slice; }); });
        });
        return opened;
    }

    static bool has_same_log_outside(const watcher& inner) noexcept {
        const watcher* each = inner.outer;
        while (each != nullptr && each->log != inner.log) each = each->outer;
        return each != nullptr;
    }

    static inline std::atomic<std::uint64_t> last_id{0};

    step_identity identity_;
    const watcher* watchers_ = nullptr;
    const std::string* within_ = nullptr;
    moment started_;
    hand_over handed_over_;
    bool is_running_ = false;
    bool asked_to_stop_ = false;
    bool is_pinned_ = false;
};

/// A step that hears the stop requests of a `Token`, if a trace wants them.
template <class Token>
class listening_step : public step {
public:
    using step::step;

    void begin_with(const Token& token) noexcept {
        begin();
        if (is_recorded()) listener_.emplace(token, note{this});
    }

    template <class GetToken>
    void end_with(ending how, GetToken get_token) noexcept {
        const bool listened = static_cast<bool>(listener_);
        listener_.reset();
        end(how, listened && get_token().stop_requested());
    }

private:
    struct note {
        step* self;
        void operator()() const noexcept { self->note_stop_request(); }
    };

    slot<stop_callback_for_t<Token, note>> listener_;
};

/// The step of a task's await, for which the frame has no room. It comes from malloc, so that a program which
/// counts or fails its calls of operator new does the same whether it is watched or not.
class await_step final : public listening_step<inplace_stop_token> {
public:
    await_step(observer* parent, const void* task, const step_origin& origin,
               inplace_stop_token token) noexcept
        : listening_step(parent, origin), task_(task), token_(token) {
        name_slice_of(task);
        begin_with(token);
    }

    observer* end_await(const void* task, ending how) noexcept override {
        if (task != task_) return this;
        name_slice_of(task);
        observer* parent = parent_;
        end_with(how, [this] { return token_; });
        this->~await_step();
        std::free(this);
        return parent;
    }

private:
    const void* task_;
    inplace_stop_token token_;
};

inline observer* step::begin_await(const void* task, const step_origin& origin,
                                   inplace_stop_token token) noexcept {
    void* memory = watchers_ != nullptr ? std::malloc(sizeof(await_step)) : nullptr;
    return memory != nullptr ? ::new (memory) await_step(this, task, origin, token) : nullptr;
}

}  // namespace ex::detail
