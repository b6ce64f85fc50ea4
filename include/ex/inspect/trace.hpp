// A trace records what happens inside a sender, and knows what is still pending there.
//
//     ex::trace trace;
//     ex::sync_wait(work | ex::traced(trace));
//     trace.write_json(file);   // open it in Perfetto
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <ostream>
#include <sstream>
#include <string>
#include <utility>

#include <ex/inspect/named.hpp>
#include <ex/inspect/pending.hpp>
#include <ex/inspect/trace_output.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/operation_base.hpp>
#include <ex/kit/sender_base.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>

namespace ex {

namespace why {
struct expected_a_sender_and_then_a_trace;
}  // namespace why

/// The events of the senders that are `traced` into it. Any thread may call any member at any time.
/// Beyond the standard.
class trace {
public:
    static constexpr std::size_t default_capacity = 65'536;

    trace() : trace(default_capacity) {}

    /// Keeps the latest `capacity` events. pending() needs none of them.
    explicit trace(std::size_t capacity) : log_(std::make_shared<detail::event_log>(capacity)) {
        detail::step::prepare_lock();
    }
    trace(trace&&) = delete;

    /// The operations that have started and not completed, each above those it waits for. Empty if none.
    [[nodiscard]] std::string pending() const {
        return detail::pending_tree([this](const detail::watcher& each) { return each.log == log_.get(); });
    }

    /// Writes the Chrome trace format, which Perfetto opens.
    void write_json(std::ostream& out) const { writer(out).write_json(); }

    /// Writes a line for each event.
    void write_timeline(std::ostream& out) const { writer(out).write_timeline(); }

    /// What write_timeline() writes.
    [[nodiscard]] std::string timeline() const {
        std::ostringstream out;
        write_timeline(out);
        return out.str();
    }

    /// How many events it holds.
    [[nodiscard]] std::size_t size() const noexcept {
        const std::lock_guard guard(detail::step::lock);
        return log_->events.size();
    }

    /// How many events it no longer holds.
    [[nodiscard]] std::uint64_t dropped() const noexcept {
        const std::lock_guard guard(detail::step::lock);
        return log_->events.dropped();
    }

private:
    friend struct traced_t;

    [[nodiscard]] detail::trace_writer writer(std::ostream& out) const {
        std::unique_lock guard(detail::step::lock);
        detail::trace_copy copy{log_->events.in_order(), {}, log_->events.dropped()};
        for (const auto& slice : log_->slices.in_order()) copy.slices.push_back(*slice);
        guard.unlock();
        return {std::move(copy), out};
    }

    std::shared_ptr<detail::event_log> log_;  // shared with the work, which may outlive the trace
};

namespace detail {

struct trace_target {
    std::shared_ptr<event_log> log;
    source_line where;
};

template <class Tag, class Child, class Receiver>
class trace_root_operation {
public:
    using operation_state_concept = operation_state_tag;

    trace_root_operation(Child&& child, const trace_target& target, Receiver& receiver)
        : log_(target.log),
          watcher_{log_.get()},
          child_(std::forward<Child>(child), std::move(receiver), {detail::spelled<Tag>(), target.where}, {},
                 &watcher_) {}
    trace_root_operation(trace_root_operation&&) = delete;

    void start() & noexcept { child_.start(); }

private:
    std::shared_ptr<event_log> log_;
    watcher watcher_;
    traced_operation<connect_t, Child, Receiver> child_;
};

template <class Child, class Tag>
struct [[nodiscard]] traced_sender
    : kit::adaptor_sender<traced_sender<Child, Tag>, Tag, trace_target, Child> {
    using traced_sender::adaptor_sender::connect;
    using makes_its_own_step = void;

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        return kit::signatures_t<kit::like_t<Self, Child>, Env...>{};
    }

    template <class Self, class Receiver>
    static trace_root_operation<Tag, kit::like_t<Self, Child>, Receiver> connect(
        Self&& self,
        Receiver receiver) noexcept(kit::nothrow_connectable<kit::like_t<Self, Child>, Receiver>) {
        return {kit::forward_like<Self>(self.child), self.data, receiver};
    }
};

template <class Tag>
struct traced_adaptor : kit::adaptor<traced_adaptor<Tag>, why::expected_a_sender_and_then_a_trace> {
    template <sender Sender>
    static traced_sender<std::decay_t<Sender>, Tag> make_sender(
        Sender&& sender, trace_target target) noexcept(kit::nothrow_storable<Sender>) {
        return {{std::move(target), std::forward<Sender>(sender)}};
    }
};

}  // namespace detail

/// `traced(sender, trace)` or `sender | traced(trace)` records the start, the thread hops, the stop requests
/// and the completion of every operation inside the sender. Beyond the standard.
struct traced_t {
    template <sender Sender>
    [[nodiscard]] auto operator()(Sender&& sender, trace& into,
                                  detail::source_line where = detail::source_line::here()) const {
        return detail::traced_adaptor<traced_t>{}(std::forward<Sender>(sender),
                                                  detail::trace_target{into.log_, where});
    }

    [[nodiscard]] auto operator()(trace& into,
                                  detail::source_line where = detail::source_line::here()) const noexcept {
        return detail::traced_adaptor<traced_t>{}(detail::trace_target{into.log_, where});
    }

    template <class... Args, class Why = why::expected_a_sender_and_then_a_trace>
        requires(!detail::ends_with_a<trace&, Args...>)
    auto operator()(Args&&... args) const;
};
inline constexpr traced_t traced{};

}  // namespace ex
