// A right answer to middle_stage, which g++ 12.2 miscompiles.
#pragma once

#include <cstdlib>
#include <functional>
#include <optional>

#include <ex/extras.hpp>

namespace mine {

// A string would do, but not every allocator notices that its text is freed twice.
struct counted {
    counted() { ++alive; }
    counted(const counted&) { ++alive; }
    ~counted() {
        if (--alive < 0) std::abort();
    }
    static inline int alive = 0;
};

struct labelled {
    counted label;
    int item;
};

inline ex::task<int> item_of(labelled given) { co_return given.item; }

inline ex::task<> pass_all(ex::channel<int>& in, ex::channel<int>& out,
                           const std::function<int(int)>& convert) {
    while (const std::optional<int> item = co_await in.next()) {
        const int same = co_await item_of(labelled{counted(), *item});
        co_await out.send(convert(same));
    }
}

inline ex::task<> convert_all(ex::channel<int>& in, ex::channel<int>& out, std::function<int(int)> convert) {
    const auto close = [&out] { out.close(); };
    co_await (pass_all(in, out, convert) | ex::finally(close));
}

}  // namespace mine
