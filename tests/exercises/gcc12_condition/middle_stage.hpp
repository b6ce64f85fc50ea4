// A right answer to middle_stage, which g++ 12.2 miscompiles.
#pragma once

#include <functional>
#include <optional>

#include <ex/extras.hpp>

namespace mine {

inline ex::task<bool> pass_one(ex::channel<int>& in, ex::channel<int>& out,
                               const std::function<int(int)>& convert) {
    const std::optional<int> item = co_await in.next();
    if (item) co_await out.send(convert(*item));
    co_return item.has_value();
}

inline ex::task<> pass_all(ex::channel<int>& in, ex::channel<int>& out,
                           const std::function<int(int)>& convert) {
    while (co_await pass_one(in, out, convert)) {
    }
}

inline ex::task<> convert_all(ex::channel<int>& in, ex::channel<int>& out, std::function<int(int)> convert) {
    const auto close = [&out] { out.close(); };
    co_await (pass_all(in, out, convert) | ex::finally(close));
}

}  // namespace mine
