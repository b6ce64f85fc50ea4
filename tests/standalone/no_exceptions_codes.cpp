// flags: -fno-exceptions -fno-rtti
// An error code gets through every part that can send it on.
#include <ex/extras.hpp>

#include <exception>
#include <optional>
#include <string>
#include <system_error>
#include <vector>

#include "support/expect.hpp"

namespace {

using number = ex::any_sender<ex::set_value_t(int), ex::set_error_t(std::error_code),
                              ex::set_error_t(std::exception_ptr), ex::set_stopped_t()>;

number failure() { return ex::just_error(std::make_error_code(std::errc::io_error)); }

struct name_of_end {
    std::string operator()(const std::error_code& code) const {
        return code == std::errc::io_error ? "code" : "?";
    }
    std::string operator()(const std::exception_ptr& /*error*/) const { return "failed"; }
};

std::string end_of(number work) {
    const auto named = ex::then([](int) { return std::string("value"); }) | ex::upon_error(name_of_end{});
    return std::get<0>(ex::sync_wait(std::move(work) | named).value_or(std::tuple("stopped")));
}

struct with_codes {
    using error_types = ex::completion_signatures<ex::set_error_t(std::error_code)>;
};

int lines_run = 0;

ex::task<int, with_codes> coded(number work) {
    const int found = co_await std::move(work);
    co_return ++lines_run, found;
}

ex::task<int> plain(int depth) {
    if (depth == 0) co_await ex::just_error(std::exception_ptr());
    if (depth == 1) co_await plain(0);
    if (depth == 2) co_await ex::when_all(plain(1), plain(0));
    co_return ++lines_run;
}

ex::generator<int> failing_items() { co_yield co_await failure(); }

constexpr auto first_item = ex::then([](std::optional<int> item) { return item.value_or(0); });

template <class MakeStream>
number read_in_scope(MakeStream make) {
    return ex::with_scope([make](ex::nursery scope) {
        return ex::just(make(scope)) | ex::let_value([](auto& items) { return items.next() | first_item; });
    });
}

}  // namespace

int main() {
    ex::thread_pool pool{1};
    test::expect(end_of(coded(coded(failure()))) == "code", "a task that declares it");
    test::expect(end_of(coded(ex::starts_on(pool.get_scheduler(), failure()))) == "code",
                 "from another thread");
    test::expect(end_of(plain(2)) == "failed", "a plain task passes on what it declares");
    test::expect(lines_run == 0, "a task ends at the await that fails");

    test::expect(end_of(ex::with_scope([](ex::nursery&) { return failure(); })) == "code", "a scope's body");
    test::expect(
        end_of(ex::with_scope([](ex::nursery& scope) { return scope.spawn(failure()), 0; })) == "code",
        "a scope's child");
    test::expect(end_of(ex::with_scope(
                     [](ex::nursery& scope) { return scope.spawn(ex::just_error(1)), 0; })) == "failed",
                 "another error still fails the scope");
    test::expect(end_of(ex::from_callback<int>(
                     [](auto done) { done(std::make_error_code(std::errc::io_error), 0); })) == "code",
                 "a callback");

    ex::generator<int> items = failing_items();
    test::expect(end_of(items.next() | first_item) == "code" && end_of(items.next() | first_item) == "code",
                 "a generator");
    test::expect(end_of(read_in_scope([](ex::nursery scope) {
                     return failing_items() | ex::concurrent_transform(scope, 2, ex::just);
                 })) == "code",
                 "a stream that reads ahead");

    using without_codes =
        ex::any_sender<ex::set_value_t(int), ex::set_error_t(std::exception_ptr), ex::set_stopped_t()>;
    test::expect(end_of(without_codes(failure())) == "failed", "an any_sender that does not declare it");
}
