# What a pipeline costs in instructions and in bytes. Neither needs a clock, so both can be tests.
if(MSVC OR EX_SANITIZE)
    return()
endif()

# Never linked: it is a target so that the warnings and clang-tidy see it.
add_library(cost_pipeline OBJECT pipeline.cpp)
target_link_libraries(cost_pipeline PRIVATE ex_checks)

# Older versions of clang do without [[no_unique_address]] (see detail/config.hpp), and that shows in both.
if(CMAKE_CXX_COMPILER_ID MATCHES "Clang" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 19)
    return()
endif()

# Each operation has a pointer into itself, and clang keeps the stores to such an object.
string(COMPARE NOTEQUAL ${CMAKE_CXX_COMPILER_ID} GNU calls_only)

list(JOIN EX_COMPILE "|" compile)
ex_add_test(cost.instructions cost ${CMAKE_COMMAND} "-DCOMPILE=${compile}" -DCALLS_ONLY=${calls_only}
    -DSOURCE=${CMAKE_CURRENT_SOURCE_DIR}/pipeline.cpp -P ${CMAKE_CURRENT_SOURCE_DIR}/same_instructions.cmake)

if(CMAKE_SIZEOF_VOID_P EQUAL 8)
    add_library(cost_sizes OBJECT sizes.cpp)
    target_link_libraries(cost_sizes PRIVATE ex_checks)
endif()
