// when_any_range is when_any for a number of senders that is known only at run time.
//
//     std::vector<ex::task<page>> fetches = ...;   // one for each mirror
//     page first = co_await ex::when_any_range(std::move(fetches));
#pragma once

#include <cstddef>
#include <exception>
#include <stdexcept>
#include <utility>
#include <vector>

#include <ex/core/connect.hpp>
#include <ex/detail/exceptions.hpp>
#include <ex/flow/racing_operation.hpp>
#include <ex/flow/sender_range.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/child_receiver.hpp>
#include <ex/kit/children.hpp>
#include <ex/kit/sender_base.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/stored_completion.hpp>
#include <ex/scopes/spawning.hpp>

namespace ex {

struct when_any_range_t;

namespace detail {

struct empty_race_error : std::invalid_argument {
    empty_race_error() : invalid_argument("ex::when_any_range: the range is empty, so nothing can win") {}
};

template <class Child, class... Env>
using when_any_range_signatures_t =
    kit::merge_t<kit::stored_signatures_t<when_any_range_t, kit::signatures_t<Child, racing_env_t<Env>...>>,
                 kit::exception_unless<false>>;

template <class Child, class Receiver>
class when_any_range_operation
    : public racing_operation<Receiver, when_any_range_signatures_t<Child, env_of_t<Receiver>>> {
    using inner_env = racing_env_t<env_of_t<Receiver>>;

    struct entry {
        using child_receiver = kit::reporting_receiver<entry, inner_env>;

        entry() noexcept {}  // NOLINT(modernize-use-equals-default): then the vector would zero every byte

        void start() noexcept { ex::start(*child); }
        inner_env env_for_child() const noexcept { return parent->env_for_child(index); }

        template <class Channel, class... Args>
        void child_completed(Channel channel, Args&&... args) noexcept {
            parent->child_completed(index, channel, std::forward<Args>(args)...);
        }

        when_any_range_operation* parent = nullptr;
        unsigned index = 0;
        kit::slot<connect_result_t<Child, child_receiver>> child;
    };

    using allocator = spawn_allocator_t<entry, env_of_t<Receiver>>;

public:
    template <class Children>
    when_any_range_operation(Children& children, Receiver&& next)
        : when_any_range_operation::racing_operation(std::move(next), children.size()),
          entries_(children.size(), allocator(detail::spawn_allocator(ex::get_env(this->receiver)))) {
        for (unsigned index = 0; index < children.size(); ++index) {
            entry& added = entries_[index];
            added.parent = this;
            added.index = index;
            added.child.emplace_from([&] {
                return ex::connect(static_cast<Child&&>(children[index]),
                                   typename entry::child_receiver{&added});
            });
        }
    }

    void start() & noexcept {
        if (entries_.empty())
            return ex::set_error(std::move(this->receiver), detail::new_exception<empty_race_error>());
        this->listen_for_stop();
        starter_.start(entries_.data(), entries_.size());
    }

private:
    kit::ordered_start starter_;
    std::vector<entry, allocator> entries_;
};

/// `Vector` is a vector of senders.
template <class Vector>
struct racers : Vector, copyable_as<typename Vector::value_type> {};

template <class Child, class Vector>
struct [[nodiscard]] when_any_range_sender
    : kit::sender_base<when_any_range_sender<Child, Vector>, when_any_range_signatures_t<Child>,
                       when_any_range_t, racers<Vector>> {
    using when_any_range_sender::sender_base::connect;

    static constexpr bool completes_where_started = kit::completes_where_started<Child>;

    template <class Env>
    using env_for_children = racing_env_t<Env>;

    const Vector& child_senders() const noexcept { return this->data; }

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        return when_any_range_signatures_t<kit::like_t<Self, Child>, Env...>{};
    }

    template <class Self, class Receiver>
    static when_any_range_operation<kit::like_t<Self, Child>, Receiver> connect(Self&& self,
                                                                                Receiver receiver) {
        return {self.data, std::move(receiver)};
    }
};

}  // namespace detail

/// `when_any_range(senders)` runs a range of senders at the same time, cancels the rest when one completes,
/// and sends the first value or error. An empty range is a std::invalid_argument error. The senders are taken
/// as by when_all_range, and it allocates their operations in one block. Beyond the standard.
struct when_any_range_t
    : kit::algorithm<when_any_range_t,
                     why::expected_a_range_of_senders_with_std_move_if_they_cannot_be_copied> {
    template <detail::range_of_senders Range>
    static detail::when_any_range_sender<detail::element_t<Range>, detail::sender_vector_t<Range>>
    make_sender(Range&& senders) {
        return {{{detail::take_senders(std::forward<Range>(senders)), {}}}};
    }
};
inline constexpr when_any_range_t when_any_range{};

}  // namespace ex
