// The contract suite must be able to fail: each of these adaptors breaks one rule, and is caught.
#include "support/contract.hpp"

namespace {
namespace faulty_contract {

template <class Make>
std::string broken_rule(Make make) {
    const std::string verdict = contract::check(make);
    return verdict.substr(0, verdict.find(':'));
}

/// Completes without dropping its stop callback.
struct forgetful {
    using sender_concept = ex::sender_tag;
    using completion_signatures = ex::completion_signatures<ex::set_value_t()>;

    template <class Receiver>
    struct state {
        using operation_state_concept = ex::operation_state_tag;
        void start() & noexcept {
            listener.emplace(ex::get_stop_token(ex::get_env(receiver)), [] {});
            ex::set_value(std::move(receiver));
        }
        Receiver receiver;
        std::optional<ex::stop_callback_for_t<contract::watched_token, void (*)()>> listener{};
    };
    template <class Receiver>
    state<Receiver> connect(Receiver receiver) const {
        return {std::move(receiver)};
    }
};

TEST_CASE("the contract suite names the rule that an algorithm breaks", "[contract]") {
    using contract::inputs;
    CHECK(broken_rule([](inputs& in) { return ex::unstoppable(in.first()); }) ==
          "a stop request did not reach a child");
    CHECK(broken_rule([](inputs& in) { return ex::write_env(in.first(), test::user_env{}); }) ==
          "a query that does not forward reached a child");
    CHECK(broken_rule([](inputs& in) { return ex::spawn_future(in.first(), in.token()); }) ==
          "a child started before start");
    CHECK(broken_rule([](inputs&) { return forgetful{}; }) ==
          "a stop callback was still registered at the completion");

    static std::unique_ptr<int> kept;
    CHECK(broken_rule([](inputs&) {
              kept = std::make_unique<int>();
              return ex::just();
          }) == "memory was leaked");
    kept.reset();
}

}  // namespace faulty_contract
}  // namespace
