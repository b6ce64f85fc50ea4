// associate ties a sender to a scope without starting it: the scope's join waits until the sender, or the
// operation made from it, is gone.
//
//     auto save = write(file) | ex::associate(scope.get_token());
//
// If the scope refuses, because it is closed or joined, the sender completes as stopped.
#pragma once

#include <memory>
#include <type_traits>
#include <utility>

#include <ex/core/connect.hpp>
#include <ex/detail/slot.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/attributes.hpp>
#include <ex/kit/child_receiver.hpp>
#include <ex/scopes/scope_concepts.hpp>

namespace ex {

struct associate_t;

namespace why {
struct expected_a_sender_and_then_a_scope_token_as_in_scope_get_token;
}  // namespace why

namespace detail {

/// A sender and its place in the scope, or neither. The place is given up after the sender is destroyed.
template <class Association, class Child>
struct associated {
    Association association;
    slot<Child> child;

    template <class Token, class Sender>
    associated(const Token& token, Sender&& sender) {
        child.emplace(token.wrap(std::forward<Sender>(sender)));
        association = token.try_associate();
        if (!association) child.reset();
    }

    associated(const associated& other) noexcept(nothrow_storable<const Child&> &&
                                                 noexcept(other.association.try_associate()))
        requires copyable<Child>
        : association(other.association.try_associate()) {
        if (association) child.emplace(*other.child);
    }

    associated(associated&& other) noexcept(nothrow_storable<Child>) {
        if (other.association) child.emplace(std::move(*other.child));
        other.child.reset();
        association = std::move(other.association);
    }
};

template <class Association, class Child, class Receiver>
class associate_operation {
public:
    using operation_state_concept = operation_state_tag;

    associate_operation(associated<Association, Child>&& data, Receiver& receiver)
        : receiver_(std::move(receiver)) {
        if (!data.association) return;
        child_.emplace_from([&] {
            return ex::connect(std::move(*data.child),
                               child_receiver_ref<Receiver>{{std::addressof(receiver_)}});
        });
        data.child.reset();
        association_ = std::move(data.association);
    }

    void start() & noexcept {
        if (child_) {
            ex::start(*child_);
        } else {
            ex::set_stopped(std::move(receiver_));
        }
    }

private:
    Association association_;  // first, so released last
    Receiver receiver_;
    slot<connect_result_t<Child, child_receiver_ref<Receiver>>> child_;
};

template <class Association, class Child, class Tag = associate_t>
struct [[nodiscard]] associate_sender : with_value_tuple<signatures_t<Child>> {
    using sender_concept = sender_tag;
    using data_type = associated<Association, Child>;
    static constexpr bool completes_where_started = detail::completes_where_started<Child>;

    EX_NO_UNIQUE_ADDRESS Tag tag;
    data_type data;

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        return merge_t<child_signatures_t<Child, Env...>, completion_signatures<set_stopped_t()>>{};
    }

    template <receiver Receiver>
    associate_operation<Association, Child, Receiver> connect(Receiver receiver) && noexcept(
        nothrow_connectable<Child, child_receiver_ref<Receiver>>) {
        return {std::move(data), receiver};
    }

    template <receiver Receiver>
        requires copyable<Child>
    associate_operation<Association, Child, Receiver> connect(Receiver receiver) const& noexcept(
        nothrow_storable<const data_type&> && nothrow_connectable<Child, child_receiver_ref<Receiver>>) {
        return {data_type(data), receiver};
    }
};

}  // namespace detail

/// `associate(sender, token)` makes the sender count as work of the token's scope, from this call on.
struct associate_t
    : detail::adaptor<associate_t, why::expected_a_sender_and_then_a_scope_token_as_in_scope_get_token> {
    template <sender Sender, scope_token Token>
    static detail::associate_sender<detail::association_t<Token>,
                                    std::remove_cvref_t<detail::wrapped_t<Token, Sender>>>
    make_sender(Sender&& sender, Token token) {
        return {{}, {}, {token, std::forward<Sender>(sender)}};
    }
};
inline constexpr associate_t associate{};

}  // namespace ex
