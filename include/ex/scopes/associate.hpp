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

#include <ex/kit/algorithm.hpp>
#include <ex/kit/attributes.hpp>
#include <ex/kit/child_receiver.hpp>
#include <ex/kit/operation_base.hpp>
#include <ex/kit/sender_base.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>
#include <ex/scopes/scope_concepts.hpp>

namespace ex {

struct associate_t;

namespace why {
struct expected_a_sender_and_then_a_scope_token_as_in_scope_get_token;
}  // namespace why

namespace detail {

/// A sender and its association, or neither. The association is given up after the sender is destroyed.
template <class Association, class Child>
struct associated {
    Association association;
    kit::slot<Child> child;

    template <class Token, class Sender>
    associated(const Token& token, Sender&& sender) {
        (void)child.emplace(token.wrap(std::forward<Sender>(sender)));
        association = token.try_associate();
        if (!association) child.reset();
    }

    associated(const associated& other) noexcept(kit::nothrow_storable<const Child&> &&
                                                 noexcept(other.association.try_associate()))
        requires copyable<Child>
        : association(other.association.try_associate()) {
        if (association) (void)child.emplace(*other.child);
    }

    associated(associated&& other) noexcept(kit::nothrow_storable<Child>) {
        if (other.association) (void)child.emplace(std::move(*other.child));
        other.child.reset();
        association = std::move(other.association);
    }
};

template <class Association, class Child, class Receiver>
class associate_operation {
public:
    using operation_state_concept = operation_state_tag;

    /// `source` is taken by value, so that if connecting throws, the sender is destroyed and its association
    /// given up.
    associate_operation(associated<Association, Child> source, Receiver&& receiver)
        : receiver_(std::move(receiver)) {
        if (!source.association) return;
        child_.emplace_from([&] {
            return ex::connect(std::move(*source.child),
                               kit::receiver_ref<Receiver>{std::addressof(receiver_)});
        });
        source.child.reset();
        association_ = std::move(source.association);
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
    kit::slot<connect_result_t<Child, kit::receiver_ref<Receiver>>> child_;
};

/// The child may be gone, so this can name a domain but no scheduler. A refusal is sent from inside start().
template <class Child>
struct associate_attributes {
    template <completion_channel Channel, class Env,
              class Domain = kit::common_domain_t<
                  kit::domain_of_t<Channel, Child, forwarding_env_t<Env>>,
                  std::conditional_t<std::is_same_v<Channel, set_stopped_t>, start_domain_t<Env>, void>>>
        requires(!std::is_void_v<Domain>)
    static constexpr Domain query(get_completion_domain_t<Channel> /*ask*/, const Env& /*env*/) noexcept {
        return {};
    }
};

template <class Association, class Child>
struct [[nodiscard]] associate_sender
    : kit::sender_base<associate_sender<Association, Child>, kit::signatures_t<Child>, associate_t,
                       associated<Association, Child>> {
    using associate_sender::sender_base::connect;

    static constexpr bool completes_where_started = kit::completes_where_started<Child>;

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        return kit::merge_t<kit::child_signatures_t<Child, Env...>, completion_signatures<set_stopped_t()>>{};
    }

    template <class Self, class Receiver>
    static associate_operation<Association, Child, Receiver> connect(Self&& self, Receiver receiver) noexcept(
        kit::nothrow_storable<kit::like_t<Self, associated<Association, Child>>> &&
        kit::nothrow_connectable<Child, kit::receiver_ref<Receiver>>) {
        return {kit::forward_like<Self>(self.data), std::move(receiver)};
    }

    static constexpr associate_attributes<Child> get_env() noexcept { return {}; }
};

}  // namespace detail

/// `associate(sender, token)` makes the sender count as work of the token's scope, from this call on.
struct associate_t
    : kit::adaptor<associate_t, why::expected_a_sender_and_then_a_scope_token_as_in_scope_get_token> {
    template <sender Sender, scope_token Token>
    static detail::associate_sender<detail::association_t<Token>,
                                    std::remove_cvref_t<detail::wrapped_t<Token, Sender>>>
    make_sender(Sender&& sender, Token token) {
        using child = std::remove_cvref_t<detail::wrapped_t<Token, Sender>>;
        return {
            {detail::associated<detail::association_t<Token>, child>(token, std::forward<Sender>(sender))}};
    }
};
inline constexpr associate_t associate{};

}  // namespace ex
