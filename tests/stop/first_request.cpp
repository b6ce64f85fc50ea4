#include <ex/stop/inplace_stop_token.hpp>

#include "support/catch.hpp"

TEST_CASE("a stop source runs its callback for the first request and for no other") {
    ex::inplace_stop_source source;
    int calls = 0;
    const ex::inplace_stop_callback callback(source.get_token(), [&] { ++calls; });
    CHECK(calls == 0);
    CHECK(source.request_stop());
    CHECK_FALSE(source.request_stop());
    CHECK(calls == 1);
}
