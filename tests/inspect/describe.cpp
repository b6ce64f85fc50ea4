#include <ex/inspect.hpp>
#include <memory>
#include <string>
#include <vector>

#include "support/support.hpp"

namespace {
namespace describe_test {

std::string without_sizes(std::string text) {
    for (std::size_t at = 0; (at = text.find("  [", at)) != std::string::npos;)
        text.erase(at, text.find(']', at) + 1 - at);
    return text;
}

template <class Inner>
struct open_adaptor {
    using sender_concept = ex::sender_tag;
    using completion_signatures = ex::completion_signatures_of_t<Inner>;
    std::string note;
    Inner inner;

    auto connect(auto receiver) && { return ex::connect(std::move(inner), std::move(receiver)); }
};

template <class Inner>
class closed_adaptor {
public:
    using value_tuple = std::tuple<int>;
    explicit closed_adaptor(Inner inner) : inner_(std::move(inner)) {}
    auto connect(auto receiver) && { return std::move(inner_).connect(std::move(receiver)); }

private:
    Inner inner_;
};

struct with_an_array {
    using sender_concept = ex::sender_tag;
    using completion_signatures = ex::completion_signatures<>;
    int first;
    char buffer[2];
};

struct move_only {
    std::unique_ptr<int> owned;
};

struct one_pointer {
    using receiver_concept = ex::receiver_tag;
    void* state;
    void set_value(auto&&... /*values*/) && noexcept {}
};

TEST_CASE("describe draws the tree with each node's completions") {
    ex::run_loop loop;
    const auto work =
        ex::when_all(
            ex::just(move_only{}) | ex::then([](auto /*owner*/) { return 'a'; }) | ex::named("first"),
            ex::just_error(1.5) | ex::let_error([](double) noexcept { return ex::just(std::string()); })) |
        ex::continues_on(loop.get_scheduler());
    CHECK(without_sizes(ex::describe(work)) ==
          "continues_on -> value(char, std::string) | error(std::exception_ptr)\n"
          "`- when_all -> value(char, std::string) | error(std::exception_ptr)\n"
          "   |- first -> value(char) | error(std::exception_ptr)\n"
          "   |  `- then -> value(char) | error(std::exception_ptr)\n"
          "   |     `- just -> value(describe_test::move_only)\n"
          "   `- let_error -> value(std::string)\n"
          "      |- just_error -> error(double)\n"
          "      `- just -> value(std::string)\n");
}

TEST_CASE("describe gives the size of the operation, to which a name adds nothing") {
    const auto work = ex::just(1.0, 2.0, 3.0);
    const std::size_t size = sizeof(ex::connect(work, one_pointer{}));
    CHECK_THAT(ex::describe(work), Catch::Matchers::EndsWith("[" + std::to_string(size) + " bytes]\n"));
    CHECK(sizeof(ex::connect(work | ex::named("a name"), one_pointer{})) == size);
}

TEST_CASE("describe looks inside the user's own senders") {
    auto inner = ex::named(ex::just(1), "one");
    CHECK(without_sizes(ex::describe(open_adaptor<decltype(inner)>{"", inner})) ==
          "open_adaptor -> value(int)\n`- one -> value(int)\n   `- just -> value(int)\n");
    CHECK(without_sizes(ex::describe(closed_adaptor(ex::just(1)))) ==
          "closed_adaptor -> value(int) | error(std::exception_ptr) | stopped\n`- just -> value(int)\n");
    CHECK(ex::describe(with_an_array{}) == "with_an_array -> never completes\n");
    CHECK(ex::describe(ex::just(ex::just())).find("`-") == std::string::npos);
}

TEST_CASE("describe finds children that are in a range, or are not the first") {
    CHECK_THAT(without_sizes(ex::describe(ex::when_all_range(std::vector{ex::named(ex::just(), "each")}))),
               Catch::Matchers::EndsWith("\n`- each -> value()\n   `- just -> value()\n"));
    CHECK(without_sizes(ex::describe(ex::just() | ex::finally(ex::just_stopped()))) ==
          "finally -> value()\n|- just -> value()\n`- just_stopped -> stopped\n");
}

TEST_CASE("describe keeps a label text, in a terminal and in Mermaid") {
    const auto work = ex::just() | ex::named("a\"]<b>\n\x1b%%");
    CHECK_THAT(ex::describe(work), Catch::Matchers::StartsWith("a\"]<b>\\x0a\\x1b%% -> "));
    const std::string size = std::to_string(sizeof(ex::connect(work, one_pointer{})));
    CHECK(ex::describe(work, ex::mermaid) ==
          "flowchart TD\n"
          "    n0[\"a#34;]#60;b#62;#92;x0a#92;x1b#37;#37;<br/>value()<br/>" +
              size +
              " bytes\"]\n"
              "    n1[\"just<br/>value()<br/>" +
              size +
              " bytes\"]\n"
              "    n0 --> n1\n");
}

}  // namespace describe_test
}  // namespace
