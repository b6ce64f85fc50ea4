// Every sender is asked for its tag, so no shape of aggregate may turn that question into a hard error.
#include <ex/core/domains/tag_of.hpp>

#include <any>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>

namespace {

struct label {};
struct pair {
    int a;
    int b;
};

template <class First, class Second>
struct two {
    First first;
    Second second;
};

template <class First, class Second, class Third>
struct three {
    First first;
    Second second;
    Third third;
};

struct derived : label {
    int number;
};

template <class Sender>
concept has_tag = requires { typename ex::tag_of_t<Sender>; };

template <class Sender>
concept is_labelled = std::is_same_v<ex::tag_of_t<Sender>, label>;

static_assert(is_labelled<two<label, int>>);
static_assert(is_labelled<two<label, pair>>);
static_assert(is_labelled<three<label, std::string, two<label, pair>>>);
static_assert(is_labelled<three<label, std::unique_ptr<int>, int&>>);

static_assert(!has_tag<pair>);
static_assert(!has_tag<derived>);
static_assert(!has_tag<two<two<label, pair>, int>>);
static_assert(!has_tag<two<two<two<label, int>, int>, int>>);

// Members whose own constructors take anything may hide the tag, but must not stop the build.
template <class Sender>
concept answers = !has_tag<Sender> || is_labelled<Sender>;
static_assert(answers<three<label, int, std::any>>);
static_assert(answers<three<label, int, std::optional<int>>>);

}  // namespace

int main() {}
