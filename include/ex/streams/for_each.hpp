// for_each runs a sender for each item of a range or a stream, a limited number at a time.
//
//     ex::for_each(urls, 8, [&](const url& address) { return fetch(address) | ex::then(store); })
//
// An item is asked for only when there is room to run it, and lives until its sender has completed. The
// function is called on the start scheduler, one call at a time. The first error or stop cancels the rest.
// After a stop, the function is still given the items that a stream of for_each's own has read ahead.
#pragma once

#include <concepts>
#include <cstddef>
#include <exception>
#include <stdexcept>
#include <type_traits>
#include <utility>

#include <ex/detail/spin_lock.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/child_env.hpp>
#include <ex/kit/child_receiver.hpp>
#include <ex/kit/first_failure.hpp>
#include <ex/kit/returning_receiver.hpp>
#include <ex/kit/sender_base.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/user_code.hpp>
#include <ex/scopes/spawning.hpp>
#include <ex/streams/for_each_types.hpp>

namespace ex {
namespace detail {

/// Everything is started from one loop, drive(), which at most one thread is in. A completion only records
/// itself, and gets the loop going again if it has paused. So the stack is flat, and `f` needs no lock.
struct item_request {};

template <class Stream, class Function, class Receiver>
class for_each_operation : kit::job {
    using inner_env = kit::stoppable_env_t<env_of_t<Receiver>>;
    using item = item_of_t<kit::signatures_t<next_sender_t<Stream>, inner_env>>;
    using work_sender = work_for_t<Function, item>;
    using failures = kit::without_t<set_value_t, for_each_signatures_t<Stream, Function, env_of_t<Receiver>>>;
    using next_receiver = kit::reporting_receiver<for_each_operation, inner_env, item_request>;

    /// Room for one item and its work. Lanes are made as they are needed, and used again.
    struct lane {
        using work_receiver = kit::reporting_receiver<lane, inner_env>;

        explicit lane(for_each_operation* owner) noexcept : parent(owner) {}
        inner_env env_for_child() const noexcept {
            return kit::stoppable_env(parent->failure_.token(), parent->receiver_);
        }

        template <class Channel, class... Args>
        void child_completed([[maybe_unused]] Channel channel, [[maybe_unused]] Args&&... args) noexcept {
            if constexpr (!std::is_same_v<Channel, set_value_t>) {
                parent->fail(channel, std::forward<Args>(args)...);
            }
            parent->retire(*this, kit::completes_where_started<work_sender>);
        }

        for_each_operation* parent;
        lane* next_free = nullptr;
        lane* next_made = nullptr;
        kit::slot<item> argument;
        kit::slot<connect_result_t<work_sender, work_receiver>> work;
    };

public:
    using operation_state_concept = operation_state_tag;

    template <class Data>
    for_each_operation(Data&& data, Receiver& receiver)
        : kit::job([](kit::job* self) noexcept { static_cast<for_each_operation*>(self)->drive(); }),
          data_(std::forward<Data>(data)),
          receiver_(std::move(receiver)) {}

    ~for_each_operation() {
        while (lane* extra = first_lane_.next_made) {
            first_lane_.next_made = extra->next_made;
            detail::delete_with(allocator(), extra);
        }
    }

    void start() & noexcept {
        failure_.attach_to(receiver_);
        if (data_.max_in_flight == 0) {
            attempt([] { detail::throw_exception(std::invalid_argument(limit_complaint)); });
            exhausted_ = true;
        }
        if (receiver_.begin_on_scheduler(*this)) trampoline::run(*this);
    }

private:
    friend next_receiver;
    static constexpr const char* limit_complaint = "ex::for_each: max_in_flight must be at least 1";

    inner_env env_for_child(item_request /*kind*/) const noexcept {
        return kit::stoppable_env(is_draining_ ? inplace_stop_token() : failure_.token(), receiver_);
    }

    auto allocator() const noexcept { return detail::spawn_allocator(ex::get_env(receiver_)); }

    void drive() noexcept {
        std::unique_lock guard(lock_);
        for (;;) {
            if (lane* ready = std::exchange(filled_, nullptr)) {
                guard.unlock();
                run(*ready);
                if (!receiver_.end_step(*this, true)) return;
            } else if (!pulling_ && !exhausted_ && busy_ < data_.max_in_flight) {
                pulling_ = true;
                ++busy_;
                filling_ = free_;
                if (free_ != nullptr) free_ = free_->next_free;
                guard.unlock();
                pull();
            } else {
                break;
            }
            // On a deep stack, what has just been started may have been deferred, and it goes first.
            if (trampoline::is_deep()) return trampoline::run(*this);
            guard.lock();
        }
        driving_ = false;
        const bool finished = busy_ == 0;
        guard.unlock();
        if (finished && !failure_.report_to(receiver_)) ex::set_value(std::move(receiver_));
    }

    /// Asks the stream for the item of the lane `filling_`, which is null if there was none to spare.
    void pull() noexcept {
        const auto prepare = [this] {
            if (filling_ == nullptr) {
                filling_ = detail::new_with<lane>(allocator(), this);
                filling_->next_made = std::exchange(first_lane_.next_made, filling_);
            }
            next_.emplace_from([this] { return ex::connect(data_.source.next(), next_receiver{this}); });
        };
        if (is_draining_ ? work_has_failed() : failure_.stop_requested()) {
            child_completed(item_request{}, ex::set_stopped);
        } else if (attempt(prepare)) {
            ex::start(*next_);
        } else {
            end_pull(false);
        }
    }

    template <class Channel, class... Args>
    void child_completed(item_request /*kind*/, [[maybe_unused]] Channel channel, Args&&... args) noexcept {
        if constexpr (std::is_same_v<Channel, set_value_t>) {
            end_pull(keep_item(std::forward<Args>(args)...), true);
        } else {
            failure_.keep(channel, std::forward<Args>(args)...);
            end_pull(false, std::is_same_v<Channel, set_stopped_t>);
        }
    }

    /// True if the stream is now to be read for what it holds.
    bool begin_draining() noexcept {
        if constexpr (reads_ahead<Stream>) {
            if (is_draining_ || !failure_.stop_requested() || work_has_failed()) return false;
            data_.source.stop_reading_ahead();
            is_draining_ = true;
        }
        return is_draining_;
    }

    void end_pull(bool has_item, bool may_hold_more = false) noexcept {
        const bool is_at_end = !has_item && !(may_hold_more && begin_draining());
        std::unique_lock guard(lock_);
        pulling_ = false;
        if (has_item) {
            filled_ = filling_;
        } else {
            exhausted_ = is_at_end;
            give_back(filling_);
        }
        unlock_and_drive(guard, kit::completes_where_started<next_sender_t<Stream>>);
    }

    /// An item that has left its stream is run even after a stop request, so that it is not lost.
    void run(lane& ready) noexcept {
        const auto connect_work = [&] {
            return ex::connect(detail::call_with_item(data_.function, *ready.argument),
                               typename lane::work_receiver{&ready});
        };
        if (!(is_draining_ && work_has_failed()) && attempt([&] { ready.work.emplace_from(connect_work); })) {
            ex::start(*ready.work);
        } else {
            retire(ready, true);
        }
    }

    void retire(lane& done, bool is_on_scheduler) noexcept {
        done.work.reset();
        done.argument.reset();
        std::unique_lock guard(lock_);
        give_back(&done);
        unlock_and_drive(guard, is_on_scheduler);
    }

    void give_back(lane* spare) noexcept {
        --busy_;
        if (spare != nullptr) spare->next_free = std::exchange(free_, spare);
    }

    void unlock_and_drive(std::unique_lock<spin_lock>& guard, bool is_on_scheduler) noexcept {
        const bool paused = !std::exchange(driving_, true);
        guard.unlock();
        if (paused && receiver_.end_step(*this, is_on_scheduler)) trampoline::run(*this);
    }

    /// False if there is none, or keeping it threw.
    template <class Optional>
    EX_NOINLINE bool keep_item(Optional&& read) noexcept {
        return read && attempt([&] { filling_->argument.emplace(*std::forward<Optional>(read)); });
    }

    /// False if `work` threw, which then counts as the first error.
    template <class Work>
    bool attempt(Work work) noexcept {
        std::exception_ptr error = kit::catch_exception(work);
        if (!error) return true;
        fail(ex::set_error, std::move(error));
        return false;
    }

    /// Work that stops because it was asked to has not failed.
    template <class Channel, class... Error>
    void fail(Channel channel, Error&&... error) noexcept {
        if (sizeof...(Error) != 0 ||
            !(failure_.stop_requested() || detail::receiver_token(receiver_).stop_requested()))
            work_has_failed_.store(true, std::memory_order_relaxed);
        failure_.keep(channel, std::forward<Error>(error)...);
    }

    [[nodiscard]] bool work_has_failed() const noexcept {
        return work_has_failed_.load(std::memory_order_relaxed);
    }

    for_each_data<Stream, Function> data_;
    kit::returning_receiver<Receiver> receiver_;
    kit::first_failure<receiver_token_t<Receiver>, failures> failure_;
    atomic<bool> work_has_failed_{false};
    bool is_draining_ = false;  // changes only during a pull
    lane first_lane_{this};
    lane* filling_ = nullptr;
    kit::slot<connect_result_t<next_sender_t<Stream>, next_receiver>> next_;

    spin_lock lock_;  // guards the rest
    bool driving_ = true;
    bool pulling_ = false;
    bool exhausted_ = false;
    std::size_t busy_ = 0;  // lanes that are not free
    lane* filled_ = nullptr;
    lane* free_ = &first_lane_;
};

template <class Stream, class Function>
struct [[nodiscard]] for_each_sender
    : kit::sender_base<for_each_sender<Stream, Function>, completion_signatures<set_value_t()>, for_each_t,
                       for_each_data<Stream, Function>> {
    using for_each_sender::sender_base::connect;

    static constexpr bool completes_where_started = true;

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        return for_each_signatures_t<Stream, Function, Env...>{};
    }

    template <class Self, class Receiver>
    static for_each_operation<Stream, Function, Receiver> connect(Self&& self, Receiver receiver) noexcept(
        kit::nothrow_storable<kit::like_t<Self, for_each_data<Stream, Function>>>) {
        return {kit::forward_like<Self>(self.data), receiver};
    }
};

}  // namespace detail

/// `for_each(source, max_in_flight, f)` runs the sender `f(item)` for each item of a range or a stream, drops
/// the values, and completes on the start scheduler. An lvalue source is referred to, so it must outlive the
/// work. A limit below 1 is a std::invalid_argument error. It allocates one block for each item that is in
/// flight beside the first, and uses those again. Beyond the standard.
struct for_each_t
    : kit::algorithm<for_each_t, why::expected_a_range_or_a_stream_then_a_limit_and_then_a_function> {
    template <class Source, std::integral Count, kit::storable Function>
    static detail::for_each_sender<detail::items_for_t<Source>, std::decay_t<Function>> make_sender(
        Source&& source, Count max_in_flight, Function&& function) {
        return {{{detail::items_of(std::forward<Source>(source)),
                  max_in_flight > 0 ? static_cast<std::size_t>(max_in_flight) : 0,
                  std::forward<Function>(function)}}};
    }

    template <std::integral Count, kit::storable Function>
    static detail::stream_closure<for_each_t, Count, std::decay_t<Function>> make_sender(
        Count max_in_flight, Function&& function) {
        return {kit::make_pack(max_in_flight, std::forward<Function>(function))};
    }
};
inline constexpr for_each_t for_each{};

}  // namespace ex
