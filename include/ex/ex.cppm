// `import ex;` gives all that the headers do, but for Asio. module.cmake builds it.
module;

// Every header that ex includes comes first, so that none of them becomes a part of the module.
#include <algorithm>
#include <atomic>
#include <bit>
#include <cerrno>
#include <charconv>
#include <chrono>
#include <concepts>
#include <condition_variable>
#include <coroutine>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <exception>
#include <functional>
#include <future>
#include <iterator>
#include <limits>
#include <memory>
#include <mutex>
#include <new>
#include <optional>
#include <ostream>
#include <span>
#include <sstream>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <string_view>
#include <system_error>
#include <thread>
#include <tuple>
#include <type_traits>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <variant>
#include <vector>
#include <version>

#if defined(__unix__) || defined(__APPLE__)
#include <dlfcn.h>
#include <fcntl.h>
#include <sched.h>
#include <unistd.h>
#endif
#if __has_include(<pthread.h>)
#include <pthread.h>
#endif

export module ex;

#ifdef __clang__
#pragma clang diagnostic ignored "-Winclude-angled-in-module-purview"
#endif

#define EX_IN_MODULE

// `extern "C++"` makes these the same types as in a file that includes the headers, so a program can mix the two.
export extern "C++" {
#include <ex/extras.hpp>
#include <ex/future.hpp>
#include <ex/inspect.hpp>
#include <ex/interrupt.hpp>
#include <ex/kit.hpp>
#include <ex/testing.hpp>
}

// This is made before the statics of every file that imports ex.
static const ex::detail::backend_user this_file;
