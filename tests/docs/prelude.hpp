// What a free-standing block of C++ in the docs may use without saying so.
#pragma once

#include <atomic>
#include <cassert>
#include <chrono>
#include <iostream>
#include <memory>
#include <mutex>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <string>
#include <system_error>
#include <thread>
#include <tuple>
#include <variant>
#include <vector>

#include <ex/execution.hpp>
#include <ex/extras.hpp>
#include <ex/future.hpp>
#include <ex/inspect.hpp>
#include <ex/interrupt.hpp>
#include <ex/kit.hpp>
#include <ex/testing.hpp>

using namespace std::chrono_literals;

/// Says first which block runs, so that a crash or a hang can be placed.
inline void run(const char* where, void (*block)()) {
    std::cerr << where << '\n';
    block();
}
