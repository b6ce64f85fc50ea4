// Writes recorded events as a Chrome trace, or as a timeline for the terminal.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <ostream>
#include <string>
#include <string_view>
#include <thread>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include <ex/inspect/escaping.hpp>
#include <ex/inspect/event_log.hpp>
#include <ex/inspect/names.hpp>

namespace ex::detail {

/// An operation has hopped if it turns up on another thread than where it, or its latest child, last was.
inline std::vector<trace_event> with_hops(const std::vector<trace_event>& events) {
    std::vector<trace_event> result;
    std::unordered_map<std::uint64_t, std::thread::id> last_seen_on;
    for (const trace_event& event : events) {
        const bool is_visit = event.what == trace_event::kind::hop;
        if (is_visit || (event.what == trace_event::kind::end && event.how != ending::abandoned)) {
            std::thread::id& last =
                last_seen_on.try_emplace(event.step.id, event.started.thread).first->second;
            if (std::exchange(last, event.when.thread) != event.when.thread) {
                result.emplace_back(event).what = trace_event::kind::hop;
            }
            last_seen_on[event.step.parent] = event.when.thread;
        }
        if (!is_visit) result.push_back(event);
    }
    return result;
}

/// What a trace held at one moment.
struct trace_copy {
    std::vector<trace_event> events;
    std::vector<thread_slice> slices;
    std::uint64_t dropped;
    time_point taken = detail::current_time();
};

/// Numbers are made into text here and not by the stream, whose locale or flags could spoil them.
class trace_writer {
public:
    trace_writer(trace_copy copy, std::ostream& out)
        : events_(detail::with_hops(copy.events)),
          slices_(std::move(copy.slices)),
          dropped_(copy.dropped),
          out_(out) {
        for (const trace_event& event : events_) {
            take_in(event.started);
            take_in(event.when);
        }
        for (thread_slice& slice : slices_) {
            take_in(slice.began);
            slice.ended = detail::earlier(slice.ended, copy.taken);  // its thread may still be in it
        }
    }

    void write_json() {
        write("{\"traceEvents\": [");
        write_threads();
        write_operations();
        write(dropped_ == 0
                  ? "\n]}\n"
                  : "\n], \"otherData\": {\"dropped_events\": " + std::to_string(dropped_) + "}}\n");
    }

    void write_timeline() {
        constexpr std::size_t deepest = 40;
        if (dropped_ != 0)
            write(std::string("(").append(std::to_string(dropped_)) + " earlier events were dropped)\n");
        std::unordered_map<std::uint64_t, std::size_t> depths;
        for (const trace_event& event : events_) {
            const auto parent = depths.find(event.step.parent);
            const std::size_t depth =
                depths.try_emplace(event.step.id, parent == depths.end() ? 0 : parent->second + 1)
                    .first->second;
            const std::string time = microseconds(event.when.time - zero_);
            const std::string word = word_for(event);
            std::string line = padding(time, 12) + time + " us  thread " + thread(event.when) + "  ";
            line += word + padding(word, 16);
            line.append(2 * (depth < deepest ? depth : deepest), ' ');
            line += detail::terminal_text(detail::step_name(event.step.origin, event.step.label));
            write(line + '\n');
        }
    }

private:
    void take_in(const moment& when) {
        zero_ = detail::earlier(zero_, when.time);
        threads_.try_emplace(when.thread, threads_.size() + 1);
    }

    /// Each thread has a named track of slices, and a hop is a flow from one slice to another.
    void write_threads() {
        std::unordered_set<std::thread::id> named;
        std::unordered_set<std::uint64_t> written;
        for (const thread_slice& slice : slices_) {
            if (named.insert(slice.began.thread).second) {
                std::string name = std::string("thread ").append(thread(slice.began));
                if (!slice.thread_name.empty()) name.append(" (").append(slice.thread_name).append(")");
                write_record("thread_name", 'M', slice.began,
                             R"("args": {"name": )" + detail::json_string(name) + '}');
            }
            write_record(slice_name(slice), 'X', slice.began,
                         R"("dur": )" + microseconds(slice.ended - slice.began.time) +
                             R"(, "args": {"operation": )" + std::to_string(slice.step.id) + '}');
            written.insert(slice.id);
            if (written.contains(slice.source.slice) && slice.source.when.thread != slice.began.thread) {
                const std::string id = R"("id": )" + std::to_string(slice.id);
                write_record("hand-over", 's', slice.source.when, id);
                write_record("hand-over", 'f', slice.began, id + R"(, "bp": "e")");
            }
        }
    }

    static std::string slice_name(const thread_slice& slice) {
        std::string name =
            slice.part != nullptr ? slice.part : detail::step_name(slice.step.origin, slice.step.label);
        if (slice.task_function != nullptr) {
            const std::string_view function = detail::function_name(slice.task_function);
            if (!function.empty()) name = function;
        }
        if (!slice.within.empty() && slice.within != name) name.append(" in ").append(slice.within);
        return name;
    }

    /// Operations overlap and change threads, so they are the format's asynchronous events.
    void write_operations() {
        std::unordered_set<std::uint64_t> begun;
        for (const trace_event& event : events_) {
            const std::string name = detail::step_name(event.step.origin, event.step.label);
            if (begun.insert(event.step.id).second) {
                std::string args = "\"parent\": " + std::to_string(event.step.parent);
                if (event.step.origin.where.file != nullptr) {
                    args += ", \"at\": " + detail::json_string(detail::line_name(event.step.origin.where));
                }
                write_record(name, 'b', event.step, event.started, args);
            }
            if (event.what == trace_event::kind::end) {
                write_record(name, 'e', event.step, event.when,
                             "\"completion\": " + detail::json_string(word_for(event)));
            } else if (event.what != trace_event::kind::start) {
                write_record(word_for(event), 'n', event.step, event.when,
                             "\"of\": " + detail::json_string(name));
            }
        }
    }

    static const char* word_for(const trace_event& event) noexcept {
        constexpr const char* kinds[] = {"start", "hop", "stop requested"};
        constexpr const char* endings[] = {"value", "error", "stopped", "abandoned"};
        return event.what == trace_event::kind::end ? endings[static_cast<int>(event.how)]
                                                    : kinds[static_cast<int>(event.what)];
    }

    static std::string padding(const std::string& text, std::size_t width) {
        return std::string(text.size() < width ? width - text.size() : 0, ' ');
    }

    static std::string microseconds(duration length) {
        const auto nanoseconds = std::chrono::nanoseconds(length).count();
        return std::to_string(nanoseconds / 1000) + '.' + std::to_string(1000 + nanoseconds % 1000).substr(1);
    }

    [[nodiscard]] std::string thread(const moment& when) const {
        return std::to_string(threads_.at(when.thread));
    }

    void write_record(const std::string& name, char phase, const step_identity& step, const moment& when,
                      const std::string& args) {
        write_record(name, phase, when,
                     R"("id": )" + std::to_string(step.id) + R"(, "args": {)" + args + '}');
    }

    void write_record(const std::string& name, char phase, const moment& when, const std::string& rest) {
        write(std::exchange(separator_, ",\n"));
        write("{\"name\": " + detail::json_string(name) + R"(, "cat": "ex", "ph": ")" + phase +
              R"(", "ts": )" + microseconds(when.time - zero_) + R"(, "pid": 1, "tid": )" + thread(when) +
              ", " + rest + '}');
    }

    void write(const std::string& text) {
        out_.write(text.data(), static_cast<std::streamsize>(text.size()));
    }

    std::vector<trace_event> events_;
    std::vector<thread_slice> slices_;
    std::uint64_t dropped_;
    std::ostream& out_;
    time_point zero_ = never;
    std::unordered_map<std::thread::id, std::size_t> threads_;  // numbered as they first appear
    const char* separator_ = "\n";
};

}  // namespace ex::detail
