// What sync_wait returns, which calls it refuses, and how a domain replaces it. sync_wait.hpp has what it
// does.
#pragma once

#include <tuple>
#include <type_traits>
#include <utility>

#include <ex/kit/attributes.hpp>
#include <ex/kit/consumer.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/stored_completion.hpp>
#include <ex/kit/wait_token.hpp>

namespace ex {

namespace why {
struct expected_a_sender_and_perhaps_a_stop_token;
struct the_sender_sends_values_of_several_kinds_so_make_them_agree_or_use_sync_wait_with_variant;
struct the_sender_never_sends_a_value_so_there_is_nothing_to_return;
}  // namespace why

template <class Token>
struct sync_wait_env;
template <class Values, class Stop>
struct sync_wait_state;
template <class Values, class Stop>
struct sync_wait_receiver;

/// Its return type is the one value signature in `Set`, as it is once stored, or else a mistake.
template <class Algorithm, class Set>
constexpr auto sync_wait_signature() {
    using sent = kit::only_t<set_value_t, Set>;
    using stored = kit::stored_signatures_t<Algorithm, sent>;
    if constexpr (kit::is_mistake<stored> || kit::count_of<set_value_t, stored> == 1) {
        return stored{};
    } else if constexpr (kit::count_of<set_value_t, stored> == 0) {
        return mistake<Algorithm, why::the_sender_never_sends_a_value_so_there_is_nothing_to_return>{};
    } else {
        return mistake<
            Algorithm,
            why::the_sender_sends_values_of_several_kinds_so_make_them_agree_or_use_sync_wait_with_variant,
            sent>{};
    }
}

/// The types that follow from waiting with a `Token`.
template <class Algorithm, class Token = never_stop_token>
struct sync_wait_types {
    using environment = sync_wait_env<decltype(kit::wait_token<Token>::token)>;

    template <class Sender>
    using signature = decltype(ex::sync_wait_signature<Algorithm, kit::signatures_t<Sender, environment>>());
    template <class Sender>
    using values = kit::gather_t<set_value_t, signature<Sender>, std::tuple, std::type_identity_t>;
    template <class Sender>
    using receiver = sync_wait_receiver<values<Sender>, kit::wait_token<Token>>;
};

template <class Algorithm, class... Args>
struct sync_wait_values;
template <class Algorithm, class Sender, class... Token>
struct sync_wait_values<Algorithm, Sender, Token...> {
    using type =
        kit::signatures_t<Sender, typename sync_wait_types<Algorithm, std::decay_t<Token>...>::environment>;
};

/// Whether a domain waits in its own way.
template <class Domain, class Algorithm, class Sender, class... Token>
concept sync_wait_replaced_by = !std::is_same_v<Domain, default_domain> && requires {
    Domain().apply_sender(Algorithm(), std::declval<Sender>(), std::declval<Token>()...);
};

/// What sync_wait and its variant form share.
template <class Algorithm>
struct sync_wait_algorithm : kit::consumer<Algorithm, why::expected_a_sender_and_perhaps_a_stop_token> {
    template <sender Sender, stoppable_token Token = never_stop_token>
    static void accept(Sender&& sender, Token token = {});

    /// The sender that gets connected. The variant form has its own.
    template <class Sender>
    using awaited_t = Sender;

    template <class... Args>
    using values_t = typename sync_wait_values<Algorithm, Args...>::type;

    template <class Sender, class... Token>
    using domain_t =
        kit::domain_of_t<set_value_t, Sender, typename sync_wait_types<Algorithm, Token...>::environment>;

    template <class Sender, class... Token>
    static constexpr bool is_replaced =
        sync_wait_replaced_by<domain_t<Sender, Token...>, Algorithm, Sender, Token...>;

    template <class Sender, class... Token>
    static auto check() {
        using types = sync_wait_types<Algorithm, std::decay_t<Token>...>;
        using awaited = typename Algorithm::template awaited_t<Sender>;
        using verdict = typename types::template signature<awaited>;
        if constexpr (kit::is_mistake<verdict> || is_replaced<Sender, std::decay_t<Token>...>) {
            return verdict{};
        } else {
            return kit::connect_verdict_t<awaited, typename types::template receiver<awaited>>{};
        }
    }

    template <class Sender, class... Token>
    static auto run(Sender&& sender, Token... token) {
        if constexpr (is_replaced<Sender, Token...>) {
            return ex::apply_sender(domain_t<Sender, Token...>(), Algorithm(), std::forward<Sender>(sender),
                                    std::move(token)...);
        } else {
            return Algorithm::apply_sender(std::forward<Sender>(sender), std::move(token)...);
        }
    }
};

}  // namespace ex
