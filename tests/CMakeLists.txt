# Tests are found by where they lie; docs/testing.md says what goes where.

include(cmake/catch2.cmake)
include(cmake/copy_then.cmake)
ex_add_catch()

# For every compiler but nvcc, CUDA's headers are the simulator's.
target_include_directories(ex_checks INTERFACE ${CMAKE_CURRENT_SOURCE_DIR}/cuda/simulator)
list(APPEND EX_COMPILE -I${CMAKE_CURRENT_SOURCE_DIR}/cuda/simulator)

# Precompiling more would be slower: g++ instantiates what a header's inline functions use in every file.
ex_add_precompiled_headers(ex_test_headers support/support.hpp <ex/extras.hpp>)
target_link_libraries(ex_test_headers PRIVATE ex_catch)

# These are compiled three files at a time, which share the code of the pool and the like. Joining slower
# files would make the wait after an edit too long.
set(areas_with_quick_files algorithms contexts core draft inspect kit scopes testing)

# ex_add_area(NAME [SOURCE...]): by default the sources are those of the folder NAME.
function(ex_add_area name)
    set(sources ${ARGN})
    if(NOT sources)
        ex_glob(sources GLOB ${name}/*.cpp)
    endif()
    if(NOT sources)
        return()
    endif()
    ex_add_program(test_${name} ${sources})
    target_link_libraries(test_${name} PRIVATE ex_catch)
    # MinGW's assembler has room for only 10 MB of names in a file. Asio's fit once its functions are inlined.
    if(MINGW AND name MATCHES "asio")
        target_compile_options(test_${name} PRIVATE -O1)
    elseif(name MATCHES "asio")
        target_precompile_headers(test_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests/asio/parts.hpp)
    else()
        target_precompile_headers(test_${name} REUSE_FROM ex_test_headers)
    endif()
    if(EX_JOIN_TEST_FILES)
        set_target_properties(test_${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
    elseif(name IN_LIST areas_with_quick_files AND NOT MINGW)
        set_target_properties(test_${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 3)
    endif()
    if(MINGW AND name STREQUAL "laws")
        set_source_files_properties(laws/asio.cpp PROPERTIES COMPILE_OPTIONS -O1 SKIP_PRECOMPILE_HEADERS ON)
    endif()
    # g++ takes each file of a unity build for a header, and warns of its coroutines' local types.
    target_compile_options(test_${name} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
    ex_add_test(${name} area test_${name})
endfunction()

file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
list(REMOVE_ITEM entries cmake examples support)
if(NOT EX_FULL_TESTS)
    list(REMOVE_ITEM entries boost_asio compile_fail cost cuda exercises gdb laws macros model package portability qt
        standalone)
endif()
if(NOT EX_BUILD_BENCHMARKS)
    list(REMOVE_ITEM entries benchmarks)
endif()
foreach(entry IN LISTS entries)
    if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${entry}/CMakeLists.txt)
        add_subdirectory(${entry})
    elseif(IS_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/${entry})
        ex_add_area(${entry})
    endif()
endforeach()
