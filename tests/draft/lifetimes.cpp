// What is a member of an operation state, and so how long it lives.
#include <memory>
#include <string>

#include "draft/parts.hpp"

namespace {
namespace lifetimes_test {

using draft::leaf, draft::sink;
using owned = std::shared_ptr<int>;

/// Whether what `make` puts into its sender is there after the completion, and gone with the operation.
bool lives_with_the_operation(auto make) {
    owned given = std::make_shared<int>();
    const std::weak_ptr<int> watch = given;
    bool was_alive = false;
    {
        auto operation = ex::connect(make(std::move(given)), sink{});
        ex::start(operation);
        was_alive = !watch.expired();
    }
    return was_alive && watch.expired();
}

TEST_CASE("an algorithm's data lives as long as its operation", "[exec.snd.expos]") {
    const auto function = [](owned kept) { return [kept = std::move(kept)](auto&&...) {}; };
    CHECK(lives_with_the_operation([&](owned p) { return leaf<>{} | ex::then(function(std::move(p))); }));
    CHECK(lives_with_the_operation(
        [&](owned p) { return leaf<ex::set_error_t, int>{} | ex::upon_error(function(std::move(p))); }));
    CHECK(lives_with_the_operation(
        [&](owned p) { return leaf<>{} | ex::bulk(ex::seq, 1, function(std::move(p))); }));
    CHECK(lives_with_the_operation(
        [&](owned p) { return leaf<>{} | ex::bulk_chunked(ex::seq, 1, function(std::move(p))); }));
    CHECK(lives_with_the_operation(
        [&](owned p) { return leaf<>{} | ex::bulk_unchunked(ex::seq, 1, function(std::move(p))); }));
    CHECK(lives_with_the_operation(
        [](owned p) { return ex::stopped_as_error(leaf<ex::set_stopped_t>{}, std::move(p)); }));
}

TEST_CASE("the arguments of let outlive a function that throws", "[exec.let]") {
    CHECK(lives_with_the_operation(
        [](owned p) { return ex::just(std::move(p)) | ex::let_value([](owned&) -> leaf<> { throw 1; }); }));
}

struct refusal : draft::declares<ex::set_value_t(), ex::set_stopped_t()> {
    template <class Receiver>
    draft::leaf_operation<Receiver, ex::set_stopped_t> connect(Receiver receiver) const {
        return {std::move(receiver)};
    }
};

TEST_CASE("continues_on keeps the result when the hop fails", "[exec.continues.on]") {
    CHECK(lives_with_the_operation(
        [](owned p) { return ex::just(std::move(p)) | ex::continues_on(draft::scheduler_of<refusal>{}); }));
}

bool keeps_its_receiver(ex::sender auto work) {
    owned given = std::make_shared<int>();
    const std::weak_ptr<int> watch = given;
    auto operation = ex::connect(std::move(work), sink{std::move(given)});
    static_assert(!std::is_move_constructible_v<decltype(operation)>);
    ex::start(operation);
    return !watch.expired();
}

TEST_CASE("an adaptor keeps its receiver, whatever the child does with its own", "[exec.snd.expos]") {
    const leaf<ex::set_value_t, int> child;
    CHECK(keeps_its_receiver(ex::then(child, [](int) {})));
    CHECK(keeps_its_receiver(ex::into_variant(child)));
    CHECK(keeps_its_receiver(ex::stopped_as_optional(child)));
    CHECK(keeps_its_receiver(ex::stopped_as_error(child, 1)));
    CHECK(keeps_its_receiver(ex::schedule_from(child)));
    CHECK(keeps_its_receiver(ex::bulk(child, ex::seq, 1, [](int, int) {})));
}

std::string order_of_destruction(auto make) {
    std::string order;
    int anything = 0;
    const auto mark = [&](char name) { return owned(&anything, [&order, name](int*) { order += name; }); };
    {
        [[maybe_unused]] auto operation = ex::connect(make(mark('d')), sink{mark('r')});
    }
    return order;
}

TEST_CASE("the receiver is destroyed after the data, which may use its memory", "[exec.snd.expos]") {
    struct holder {
        owned kept;
    };
    CHECK(order_of_destruction([](owned p) { return ex::just(std::move(p)); }) == "dr");
    CHECK(order_of_destruction([](owned p) { return ex::just() | ex::then([p = std::move(p)] {}); }) == "dr");
    CHECK(order_of_destruction([](owned p) {
              return ex::just() | ex::let_value([p = std::move(p)] { return ex::just(); });
          }) == "dr");
    CHECK(order_of_destruction([](owned p) { return ex::write_env(ex::just(), holder{std::move(p)}); }) ==
          "dr");
}

struct counted_hop : draft::declares<ex::set_value_t()> {
    static inline int alive = 0;

    template <class Receiver>
    struct operation : draft::leaf_operation<Receiver, ex::set_value_t> {
        ~operation() { --alive; }
    };

    template <class Receiver>
    operation<Receiver> connect(Receiver receiver) const {
        ++alive;
        return {{std::move(receiver)}};
    }
};

TEST_CASE("starts_on destroys the hop before it starts the child", "[exec.starts.on]") {
    const auto count = ex::just() | ex::then([] { return counted_hop::alive; });
    CHECK(draft::value_of(ex::starts_on(draft::scheduler_of<counted_hop>{}, count)) == 0);
}

struct unconnectable : draft::declares<ex::set_value_t()> {
    template <class Receiver>
    draft::leaf_operation<Receiver, ex::set_value_t> connect(Receiver /*receiver*/) const {
        throw 1;
    }
};

TEST_CASE("associate lets go of the scope when connect throws", "[exec.associate]") {
    ex::simple_counting_scope scope;
    auto work = ex::associate(unconnectable{}, scope.get_token());
    CHECK_THROWS_AS((void)ex::connect(std::move(work), sink{}), int);
    CHECK(test::start(scope.join(), ex::prop{ex::get_start_scheduler, ex::inline_scheduler{}}).result() ==
          "value()");
}

}  // namespace lifetimes_test
}  // namespace
