// A solution to ../middle_stage.hpp.
#pragma once

#include <functional>
#include <optional>

#include <ex/extras.hpp>

namespace mine {

inline ex::task<> convert_all(ex::channel<int>& in, ex::channel<int>& out, std::function<int(int)> convert) {
    // A destructor runs on every way out. A catch does not run when the task is stopped.
    struct closer {
        ex::channel<int>& target;
        ~closer() { target.close(); }
    };
    const closer at_the_end{out};

    while (const std::optional<int> item = co_await in.next()) {
        co_await out.send(convert(*item));
    }
}

}  // namespace mine
