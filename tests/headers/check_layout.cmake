# Keeps the shape that docs/architecture.md describes.

cmake_minimum_required(VERSION 3.21)

# A header may include only from its own entry and those before it.
set(layers
    detail stop core kit algorithms contexts sync_wait_types.hpp sync_wait.hpp coroutines scopes time flow sync kit.hpp streams
    parallel interop execution.hpp extras.hpp inspect inspect.hpp testing testing.hpp asio.hpp
    boost_asio.hpp cuda.hpp future.hpp interrupt.hpp)

# These are written for a reader who knows only the tutorial, and so neither what is private nor the extras.
set(teaching_files
    algorithms/just.hpp algorithms/then.hpp algorithms/let.hpp algorithms/let_types.hpp
    algorithms/when_all.hpp algorithms/when_all_types.hpp sync_wait.hpp sync_wait_types.hpp contexts/run_loop.hpp)

function(layer_of variable header)
    string(REGEX REPLACE "/.*" "" entry ${header})
    list(FIND layers ${entry} index)
    if(index EQUAL -1)
        message(SEND_ERROR "${entry} has no place among the layers")
    endif()
    set(${variable} ${index} PARENT_SCOPE)
endfunction()

file(READ ${ROOT}/include/ex/ex.cppm module)
file(GLOB_RECURSE headers RELATIVE ${ROOT}/include/ex ${ROOT}/include/ex/*.hpp)
foreach(header IN LISTS headers)
    layer_of(own ${header})
    file(READ ${ROOT}/include/ex/${header} text)
    string(REGEX MATCHALL "\n#include <ex/[^>]+>" includes "${text}")
    list(TRANSFORM includes REPLACE ".*<ex/(.+)>" "\\1")
    foreach(included IN LISTS includes)
        layer_of(other ${included})
        if(other GREATER own)
            message(SEND_ERROR "${header} includes ${included}, which is in a later layer")
        endif()
    endforeach()
    string(REGEX MATCHALL "#include <[a-z_.]+>" outside "${text}")
    foreach(line IN LISTS outside)
        if(NOT header MATCHES "asio|cuda" AND NOT module MATCHES "${line}")
            message(SEND_ERROR "ex.cppm lacks `${line}`, which ${header} has")
        endif()
    endforeach()
    if(header MATCHES "cuda" AND text MATCHES "[^_]detail")
        message(SEND_ERROR "${header} must use only what is public")
    endif()
    if(text MATCHES "std::_|__atomic_")
        message(SEND_ERROR "${header} uses a private name of the standard library or the compiler")
    endif()
endforeach()

foreach(header IN LISTS teaching_files)
    file(READ ${ROOT}/include/ex/${header} text)
    if(text MATCHES "(detail|permit|claim|seat|pool|notice|when_any|semaphore)")
        message(SEND_ERROR "${header} mentions `${CMAKE_MATCH_1}`")
    endif()
endforeach()
