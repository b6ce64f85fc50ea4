// Types that a careless implementation trips over, through every algorithm that keeps or passes them on.
#include "support/support.hpp"

#include <any>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace {
namespace awkward_types_test {

using test::run;

constexpr ex::inline_scheduler here;
constexpr auto pass = [](auto&&...) noexcept {};

template <class Sender>
auto unwrap(Sender&& sender) {
    return std::forward<Sender>(sender) |
           ex::then([](auto variant) { return std::get<0>(std::get<0>(std::move(variant))); });
}

/// Sends `value` through all the algorithms that store one, and asks `is_intact` on the way and at the end.
template <class T, class Check>
bool survives(const T& value, Check is_intact) {
    ex::counting_scope scope;
    bool intact = true;
    const auto check = ex::then([&](T&& passing) -> T&& {
        intact = intact && is_intact(passing);
        return std::move(passing);
    });
    const auto result = ex::sync_wait(unwrap(ex::when_all_with_variant(
        ex::spawn_future(ex::just(value) | check |
                             ex::let_value([](T& kept) { return ex::just(std::move(kept)); }) |
                             ex::continues_on(here) | check,
                         scope.get_token()) |
        check)));
    ex::sync_wait(scope.join());
    return intact && is_intact(std::get<0>(result.value()));
}

struct alignas(128) over_aligned {
    char filling = 0;
};

TEST_CASE("values survive whatever their constructors and alignment", "[exec.general]") {
    // Braces would wrap these in one more layer.
    CHECK(survives(std::vector<std::any>{1, 2}, [](const auto& items) { return items.size() == 2; }));
    CHECK(survives(std::any{1}, [](const std::any& item) { return item.type() == typeid(int); }));
    CHECK(survives(over_aligned{}, [](const over_aligned& item) {
        return reinterpret_cast<std::uintptr_t>(&item) % 128 == 0;
    }));
}

TEST_CASE("senders, closures and schedulers are values like any other", "[exec.general]") {
    CHECK(run(ex::just(ex::just(1), ex::then([](int n) { return n + 1; }), here) |
              ex::let_value([](auto& sender, auto& closure, auto& scheduler) {
                  return ex::starts_on(scheduler, sender | closure);
              })) == "value(2)");
    CHECK(run(ex::when_all(ex::just(std::in_place), ex::just(std::nullopt)) | ex::continues_on(here) |
              ex::stopped_as_optional) == "value((?, ?))");
}

/// Cannot be copied or moved, so get_env lends it.
struct pinned_env : test::user_env, ex::immovable {
    using user_env::query;
    static ex::inline_scheduler query(ex::get_start_scheduler_t) noexcept { return {}; }
};

struct lending_sender {
    using sender_concept = ex::sender_tag;
    using completion_signatures = ex::completion_signatures<ex::set_value_t(int)>;
    template <class Receiver>
    auto connect(Receiver receiver) const {
        return ex::connect(ex::read_env(test::get_colour), std::move(receiver));
    }
    const pinned_env& get_env() const noexcept { return *attributes; }
    const pinned_env* attributes;
};

struct lending_receiver {
    using receiver_concept = ex::receiver_tag;
    void set_value(int value) && noexcept { *total += value; }
    void set_error(const std::exception_ptr&) && noexcept {}
    void set_stopped() && noexcept {}
    const pinned_env& get_env() const noexcept { return *environment; }
    const pinned_env* environment;
    int* total;
};

TEST_CASE("environments and attributes that cannot be copied work, and attributes forward",
          "[exec.adapt.general][exec.fwd.env]") {
    const pinned_env pinned;
    const lending_sender child{&pinned};
    const auto again = [&](auto&...) { return child; };
    int total = 0, attributes = 0, adaptors = 0;
    const auto run_lending = [&](auto sender) {
        auto op = ex::connect(std::move(sender), lending_receiver{&pinned, &total});
        ex::start(op);
    };
    const auto check = [&](auto sender) {
        attributes +=
            test::get_colour(ex::get_env(sender)) + test::or_zero<test::get_secret>{}(ex::get_env(sender));
        ++adaptors;
        run_lending(std::move(sender));
    };
    const auto first = [](auto value) { return *value; };
    check(child | ex::upon_stopped([] { return 0; }) | ex::then([](int n) { return n; }));
    check(child | ex::let_value(again));
    check(ex::starts_on(here, child) | ex::continues_on(here) | ex::let_value(again));
    check(ex::on(here, child) | ex::on(here, ex::bulk(ex::par, 1, pass)));
    check(child | ex::affine | ex::unstoppable | ex::stopped_as_error(std::exception_ptr{}));
    check(unwrap(child | ex::into_variant) | ex::stopped_as_optional | ex::then(first));
    CHECK(attributes == adaptors);

    static_assert(
        !std::is_invocable_v<test::user_query<true>, ex::env_of_t<decltype(ex::when_all(child, child))>>);
    run_lending(ex::when_all(child, ex::just()) | ex::let_value(again));
    CHECK(total == adaptors + 1);
    static_assert(test::sends_in<decltype(ex::when_all(ex::read_env(test::get_colour))), const pinned_env&,
                                 ex::set_value_t(int)>);
}

}  // namespace awkward_types_test
}  // namespace
