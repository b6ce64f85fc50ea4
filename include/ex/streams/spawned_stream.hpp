// A stream whose items are made by work that runs in a nursery: what merge, batch and concurrent_transform
// give.
//
// These three have work under way even while nobody is in next(). A stream's destructor cannot wait for that
// work, so the nursery does. The work is asked to stop when the stream is dropped, or when a for_each that
// owns the stream is stopped.
#pragma once

#include <memory>
#include <optional>
#include <utility>

#include <ex/algorithms/then.hpp>
#include <ex/algorithms/upon.hpp>
#include <ex/contexts/erased/erased_env.hpp>
#include <ex/kit/erased_error.hpp>
#include <ex/kit/user_code.hpp>
#include <ex/kit/waiting_sender.hpp>
#include <ex/scopes/nursery.hpp>
#include <ex/streams/for_each.hpp>
#include <ex/streams/held_items.hpp>

namespace ex {
namespace detail {

/// The way that the work ended is written before `items` is closed, and read after that has been seen.
template <class Item>
struct spawned_stream_state {
    held_items<Item> items;
    inplace_stop_source stop;
    std::optional<erased_error> error;
    bool is_cut_short = false;  // the work goes on to a normal end, though its source did not
    bool has_ended_well = false;
};

/// At the end of the items it reports how the work ended.
template <class Item>
struct spawned_next_request : held_items<Item>::reader {
    using signatures = with_erased_errors<set_value_t(std::optional<Item>)>;

    explicit spawned_next_request(spawned_stream_state<Item>* from) noexcept
        : held_items<Item>::reader(&from->items), stream(from) {}

    spawned_stream_state<Item>* stream;

    template <class Receiver>
    void send_to(Receiver& receiver) noexcept {
        if (this->taken || stream->has_ended_well) {
            held_items<Item>::reader::send_to(receiver);
        } else if (stream->error) {
            erased_error(*stream->error).send_to(receiver);
        } else {
            ex::set_stopped(std::move(receiver));
        }
    }
};

struct spawned_stream_next_t {};

/// The work's share of the state. It closes the items when the work is destroyed, however that ended.
template <class Item>
struct stream_closer {
    explicit stream_closer(std::shared_ptr<spawned_stream_state<Item>> shared) noexcept
        : state(std::move(shared)) {}
    stream_closer(stream_closer&&) noexcept = default;

    ~stream_closer() {
        if (state) state->items.close();
    }

    template <class Error>
    void operator()(Error&& error) const noexcept {
        state->error = erased_error::from(std::forward<Error>(error));
    }

    std::shared_ptr<spawned_stream_state<Item>> state;
};

/// The environment in which a nursery's children run, near enough to tell what they send.
using spawned_env = kit::stoppable_env_t<erased_env>;

template <class Source>
using spawned_next_t = next_signatures_t<for_each_t, stream_for_t<Source>, spawned_env>;

/// The type of the items of a stream or a range.
template <class Source>
using spawned_item_t = item_of_t<spawned_next_t<Source>>;

}  // namespace detail

/// A stream of what some work in a nursery produces. If that work fails or is stopped, so is each next()
/// after the last item. It can be moved, and dropping it asks the work to stop. Beyond the standard.
template <class Item>
class [[nodiscard]] spawned_stream {
    using state = detail::spawned_stream_state<Item>;

public:
    /// For the library: spawns the sender `make_work(state&)`.
    template <class MakeWork>
    spawned_stream(const nursery& scope, MakeWork make_work) : state_(std::make_shared<state>()) {
        auto work = make_work(*state_) |
                    ex::then([&kept = *state_]() noexcept { kept.has_ended_well = !kept.is_cut_short; }) |
                    ex::upon_error(detail::stream_closer<Item>(state_));
        ex::spawn(std::move(work), scope, prop{get_stop_token, state_->stop.get_token()});
    }

    spawned_stream(spawned_stream&&) noexcept = default;

    spawned_stream& operator=(spawned_stream other) noexcept {
        state_.swap(other.state_);
        return *this;
    }

    ~spawned_stream() { stop_reading_ahead(); }

    /// A sender of the next item. As with a channel, one that is cancelled loses nothing.
    kit::waiting_sender<detail::spawned_stream_next_t, detail::spawned_next_request<Item>, state*>
    next() noexcept {
        if (!state_) kit::terminate_because("a stream was read after it had been moved from");
        return {state_.get()};
    }

    /// For the library: asks the work to stop. What it has taken can still be read.
    void stop_reading_ahead() noexcept {
        if (state_) state_->stop.request_stop();
    }

    /// For the library: next(), but any kind of end reads as the plain one.
    kit::waiting_sender<detail::spawned_stream_next_t, typename detail::held_items<Item>::reader,
                        detail::held_items<Item>*>
    next_or_end() noexcept {
        return {&state_->items};
    }

private:
    std::shared_ptr<state> state_;
};

namespace detail {

/// A sender that hands each item of `source` over to the reader of `out`.
template <class Source, class Item>
auto send_each(Source&& source, spawned_stream_state<Item>& out) {
    return ex::for_each(detail::as_stream(std::forward<Source>(source)), 1,
                        [&out](Item&& item) { return out.items.add(std::move(item)); });
}

}  // namespace detail
}  // namespace ex
