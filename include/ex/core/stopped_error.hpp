// The error that stands for a stop, where the one who hears of it was not the one to be stopped.
#pragma once

#include <exception>

namespace ex {

/// Says that work was stopped before it had a result. It is the error of a generator that was cut short, of
/// shared work that its other callers gave up, and of the future of as_future. Beyond the standard.
struct stopped_error : std::exception {
    const char* what() const noexcept override { return "the operation was stopped"; }
};

}  // namespace ex
