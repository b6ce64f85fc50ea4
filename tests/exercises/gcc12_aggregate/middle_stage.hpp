// A right answer to middle_stage, which g++ 12.2 miscompiles.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include <ex/extras.hpp>

namespace mine {

struct labelled {
    std::string label;
    int item;
};

inline ex::task<int> item_of(labelled given) { co_return given.item; }

inline ex::task<> pass_all(ex::channel<int>& in, ex::channel<int>& out,
                           const std::function<int(int)>& convert) {
    while (const std::optional<int> item = co_await in.next()) {
        const int same = co_await item_of(labelled{std::string(100, 'x'), *item});
        co_await out.send(convert(same));
    }
}

inline ex::task<> convert_all(ex::channel<int>& in, ex::channel<int>& out, std::function<int(int)> convert) {
    const auto close = [&out] { out.close(); };
    co_await (pass_all(in, out, convert) | ex::finally(close));
}

}  // namespace mine
