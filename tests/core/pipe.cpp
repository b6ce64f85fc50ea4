#include "support/support.hpp"

#include <memory>
#include <string>

namespace {
namespace pipe_test {

using test::run;

auto append(const std::string& tail) {
    return ex::then([tail](const std::string& text) { return text + tail; });
}
auto text(const char* start) { return ex::just(std::string(start)); }

struct twice : ex::sender_adaptor_closure<twice> {
    template <ex::sender Sender>
    auto operator()(Sender&& sender) const {
        return ex::then(std::forward<Sender>(sender), [](const std::string& once) { return once + once; });
    }
};
struct not_a_closure {
    template <class Sender>
    Sender operator()(Sender sender) const {
        return sender;
    }
};

template <class Left, class Right>
concept pipes = requires { std::declval<Left>() | std::declval<Right>(); };

using text_sender = decltype(text(""));
using owning_closure = decltype(ex::then([owned = std::unique_ptr<int>()](const std::string&) {}));
static_assert(pipes<text_sender, twice> && pipes<twice, twice> && pipes<const text_sender&, const twice&>);
static_assert(!pipes<int, twice> && !pipes<text_sender, not_a_closure> && !pipes<twice, text_sender>);
static_assert(!pipes<text_sender, text_sender> && !pipes<text_sender, ex::then_t>);
static_assert(pipes<text_sender, owning_closure> && !pipes<text_sender, owning_closure&>);
static_assert(pipes<owning_closure, twice> && !pipes<owning_closure&, twice>);
static_assert(!ex::sender<owning_closure> && !std::is_invocable_v<owning_closure, int>);

TEST_CASE("closures compose left to right and survive use as lvalues", "[exec.adapt.obj]") {
    auto first = append("1") | append("2");
    const auto both = first | twice{};
    CHECK(run(text("x") | first) == "value(x12)");
    CHECK(run(first(text("y"))) == "value(y12)");
    CHECK(run(both(text("x"))) == "value(x12x12)");
    CHECK(run(text("") | (twice{} | (both | first))) == "value(121212)");
    const std::string as_rvalue = run(text("z") | std::move(first));
    CHECK(as_rvalue == "value(z12)");
}

TEST_CASE("a closure owns decayed copies, and moves them when it is an rvalue", "[exec.adapt.obj]") {
    const test::census census;
    {
        const auto function = [kept = test::counted{3}] { return kept.value(); };
        auto closure = ex::then(function) | ex::into_variant;
        CHECK(census.copies() == 1);
        CHECK(run(ex::just() | closure) == "value((3))");
        CHECK(census.copies() == 2);
        const std::string as_rvalue = run(ex::just() | std::move(closure));
        CHECK(as_rvalue == "value((3))");
        CHECK(census.copies() == 2);
    }
    CHECK(census.alive() == 0);
}

TEST_CASE("every adaptor can be bound and composed without a sender", "[exec.adapt.obj]") {
    const ex::inline_scheduler here;
    ex::counting_scope scope;
    const auto pass = [](auto&&...) noexcept {};
    const auto add = [](int n) noexcept { return n + 1; };
    const auto values = ex::then(add) | ex::let_value([](int n) { return ex::just(n * 10); }) |
                        ex::bulk(ex::seq, 2, [](int, int& n) { ++n; }) | ex::bulk_chunked(ex::par, 2, pass) |
                        ex::bulk_unchunked(ex::unseq, 2, pass);
    const auto places = ex::continues_on(here) | ex::on(here, ex::then(add)) | ex::affine | ex::unstoppable |
                        ex::write_env(test::user_env{}) | ex::associate(scope.get_token());
    const auto channels = ex::stopped_as_error(4) | ex::upon_error([](auto) { return 0; }) |
                          ex::let_error([](auto) { return ex::just_stopped(); }) |
                          ex::let_stopped([] { return ex::just_stopped(); }) |
                          ex::upon_stopped([] { return 0; }) | ex::stopped_as_optional | ex::into_variant;
    const ex::prop env{ex::get_start_scheduler, here};
    CHECK(run(ex::just(1) | values, env) == "value(22)");
    CHECK(run(ex::just(1) | places, env) == "value(2)");
    CHECK(run(ex::just(1) | channels, env) == "value((1))");
    ex::sync_wait(scope.join());
}

}  // namespace pipe_test
}  // namespace
