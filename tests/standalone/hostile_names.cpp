// The library must survive min and max as macros, and a namespace that tries to hijack every call.

// The standard headers come first: surviving the macros is their business, and not all of them do.
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <coroutine>
#include <limits>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <thread>
#include <tuple>
#include <variant>
#include <vector>
#include <version>
#ifdef __cpp_lib_jthread
#include <stop_token>
#endif

#define min(a, b) the_min_macro_was_expanded
#define max(a, b) the_max_macro_was_expanded

#include <ex/execution.hpp>

#include "support/expect.hpp"

namespace hostile {

// Each is a better match than the library's own function, so an unqualified call does not compile.
#define HIJACK(name)         \
    template <class... Args> \
    void name(Args&&...) = delete;
HIJACK(connect)
HIJACK(start)
HIJACK(schedule)
HIJACK(set_value)
HIJACK(set_error)
HIJACK(set_stopped)
HIJACK(get_env)
HIJACK(transform_sender)
HIJACK(apply_sender)
HIJACK(move)
HIJACK(forward)
HIJACK(invoke)
HIJACK(apply)
HIJACK(exchange)
HIJACK(addressof)
HIJACK(as_const)
HIJACK(ask)
HIJACK(child_env)
HIJACK(make_pack)
HIJACK(data_for)
HIJACK(tag_invoke)

/// Its address cannot be taken with `&`, and it cannot stand beside a comma.
struct awkward {
    void operator&() const = delete;
    template <class Other>
    void operator,(Other&&) const = delete;
    template <class Other>
    friend void operator,(Other&&, const awkward&) = delete;
    static void* operator new(std::size_t) = delete;
};

struct value : awkward {
    int number;
};

struct add_one : awkward {
    value operator()(const value& given) const noexcept { return {{}, given.number + 1}; }
};
struct send_again : awkward {
    auto operator()(value& given) const { return ex::just(given); }
};
struct count_items : awkward {
    awkward operator()(int, value& given) const noexcept {
        ++given.number;
        return {};
    }
};

struct sender : awkward {
    using sender_concept = ex::sender_tag;
    using completion_signatures = ex::completion_signatures<ex::set_value_t(value), ex::set_stopped_t()>;

    template <class Receiver>
    struct operation : awkward {
        using operation_state_concept = ex::operation_state_tag;
        void start() & noexcept { ex::set_value(std::move(next), value{{}, 1}); }
        Receiver next;
    };
    template <class Receiver>
    operation<Receiver> connect(Receiver next) const noexcept {
        return {{}, std::move(next)};
    }
};

struct environment : awkward {
    static ex::inline_scheduler query(ex::get_start_scheduler_t) noexcept { return {}; }
};

struct receiver : awkward {
    using receiver_concept = ex::receiver_tag;
    void set_value(const value& given) && noexcept { *got = given.number; }
    template <class Error>
    void set_error(Error&&) && noexcept {}
    void set_stopped() && noexcept {}
    static environment get_env() noexcept { return {}; }
    int* got;
};

ex::task<value> relay() { co_return co_await sender{}; }

// Argument-dependent lookup on a pointer to this would try to complete it, and fail.
struct incomplete;
template <class T>
struct holder {
    T held;
};
using untouchable = holder<incomplete>*;

}  // namespace hostile

template <class Sender>
int run(Sender sender) {
    int got = 0;
    auto op = ex::connect(std::move(sender), hostile::receiver{{}, &got});
    ex::start(op);
    return got;
}

int main() {
    const hostile::sender one;
    const ex::inline_scheduler here;
    ex::counting_scope scope;
    const int total =
        run(one | ex::then(hostile::add_one{})) + run(one | ex::let_value(hostile::send_again{})) +
        run(one | ex::bulk(ex::par, 2, hostile::count_items{})) + run(ex::when_all(one, ex::just())) +
        run(ex::starts_on(here, one)) + run(one | ex::continues_on(here)) + run(ex::on(here, one)) +
        run(ex::affine(one)) + run(ex::schedule_from(one)) + run(ex::write_env(one, hostile::environment{})) +
        run(one | ex::stopped_as_error(hostile::value{})) + run(ex::associate(one, scope.get_token())) +
        run(ex::spawn_future(one, scope.get_token(), hostile::environment{})) + run(hostile::relay());
    test::expect(total == 17, "every algorithm sends its value");
    ex::sync_wait(scope.join());

    const auto resend = [](hostile::untouchable pointer) { return ex::just(pointer); };
    const auto pointers = ex::continues_on(ex::let_value(ex::just(hostile::untouchable{}), resend), here);
    test::expect(::run(ex::then(ex::when_all(pointers, pointers),
                                [](auto a, auto b) { return hostile::value{{}, a == b}; })) == 1,
                 "types that must not be completed are left alone");

    ex::thread_pool pool{1};
    const auto result = ex::sync_wait(one | ex::continues_on(pool.get_scheduler()) |
                                      ex::bulk(ex::par, 2, hostile::count_items{}));
    test::expect(std::get<0>(result.value()).number == 3, "so do the pool and sync_wait");
}
