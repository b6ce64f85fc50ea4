#pragma once

#include <cstddef>

#include <oneapi/tbb/global_control.h>

namespace bench {

/// oneTBB counts the calling thread, which takes part in everything but a hand-off.
inline tbb::global_control limit_to(int count) {
    return {tbb::global_control::max_allowed_parallelism, static_cast<std::size_t>(count)};
}

}  // namespace bench
