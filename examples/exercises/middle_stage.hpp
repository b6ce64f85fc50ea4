// Exercise: write the middle stage of a pipeline. Check it with
//
//     cmake -P examples/exercises/check.cmake middle_stage
//
// Send `convert(item)` to `out` for each item of `in`, until `in` is closed and empty. Hold no more than one
// item at a time, and lose none. If `convert` throws, fail with that exception. However this task ends, the
// stage that reads `out` must not be left waiting.
#pragma once

#include <functional>
#include <optional>

#include <ex/extras.hpp>

namespace mine {

inline ex::task<> convert_all(ex::channel<int>& in, ex::channel<int>& out, std::function<int(int)> convert) {
    co_return;  // TODO
}

}  // namespace mine
