# How the project's own programs are built. None of this reaches a project that only uses ex::ex.

set(EX_SANITIZE "" CACHE STRING "Sanitizers for tests and examples: thread, or address,undefined")
option(EX_WARNINGS_AS_ERRORS "Make a warning in the tests and examples an error" OFF)
option(EX_JOIN_TEST_FILES "Compile the files of each folder of tests as one, which is quicker to lint" OFF)

if(NOT CMAKE_CXX_STANDARD)
    set(CMAKE_CXX_STANDARD 20)
endif()
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

if(CMAKE_CXX_SIMULATE_ID STREQUAL "MSVC")
    set(CMAKE_DISABLE_PRECOMPILE_HEADERS ON)  # see the known faults in docs/platforms.md
endif()

if(MSVC)
    set(EX_WARNINGS /W4 /permissive- /bigobj /utf-8 /Zc:__cplusplus)
    set(as_errors /WX)
else()
    set(EX_WARNINGS -Wall -Wextra -Wpedantic -Wshadow -Wconversion)
    set(as_errors -Werror)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    list(APPEND EX_WARNINGS -Wno-psabi)  # a note about g++ 4.6, for the tests' over-aligned values
endif()
if(EX_WARNINGS_AS_ERRORS)
    list(APPEND EX_WARNINGS ${as_errors})
endif()

add_library(ex_checks INTERFACE)
target_link_libraries(ex_checks INTERFACE ex::ex)
target_include_directories(ex_checks INTERFACE ${PROJECT_SOURCE_DIR}/tests)
# assert() must be able to fail in a release build too.
target_compile_options(ex_checks INTERFACE ${EX_WARNINGS} -UNDEBUG)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # Quicker to compile: std::move and its kin become no functions, and g++ collects its garbage less often.
    target_compile_options(ex_checks INTERFACE -ffold-simple-inlines --param=ggc-min-heapsize=524288)
endif()
if(MINGW)
    target_compile_options(ex_checks INTERFACE -Wa,-mbig-obj)  # as /bigobj
endif()
if(WIN32)
    # What Asio asks of a program on Windows.
    target_compile_definitions(ex_checks INTERFACE _WIN32_WINNT=0x0A00)
    target_link_libraries(ex_checks INTERFACE ws2_32 mswsock)
endif()
if(EX_SANITIZE)
    target_compile_options(ex_checks INTERFACE
        -fsanitize=${EX_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    target_link_options(ex_checks INTERFACE -fsanitize=${EX_SANITIZE})
endif()

# ex_add_program(TARGET SOURCE...): an executable with the project's warnings and sanitizers.
function(ex_add_program target)
    add_executable(${target} ${ARGN})
    target_link_libraries(${target} PRIVATE ex_checks)
endfunction()

# ex_add_precompiled_headers(TARGET HEADER...): for target_precompile_headers(... REUSE_FROM TARGET).
function(ex_add_precompiled_headers target)
    file(CONFIGURE OUTPUT ${target}.cpp CONTENT "")
    add_library(${target} OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/${target}.cpp)
    target_link_libraries(${target} PRIVATE ex_checks)
    target_precompile_headers(${target} PRIVATE ${ARGN})
    set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endfunction()

# ex_add_header_library(TARGET DIRECTORY ENTRY...): a target that shows only these entries of DIRECTORY.
# A compiler with its own sysroot breaks if the whole of /usr/include is put on its include path.
function(ex_add_header_library target directory)
    set(view ${PROJECT_BINARY_DIR}/third_party/${target})
    file(REMOVE_RECURSE ${view})
    file(MAKE_DIRECTORY ${view})
    foreach(entry IN LISTS ARGN)
        file(CREATE_LINK ${directory}/${entry} ${view}/${entry} SYMBOLIC RESULT failed)
        if(failed)
            file(COPY ${directory}/${entry} DESTINATION ${view})
        endif()
    endforeach()
    add_library(${target} INTERFACE)
    target_include_directories(${target} SYSTEM INTERFACE ${view})
endfunction()

find_path(EX_ASIO_DIR asio.hpp DOC "The directory that holds standalone Asio's asio.hpp")
if(EX_ASIO_DIR)
    ex_add_header_library(ex_asio ${EX_ASIO_DIR} asio.hpp asio)
    target_link_libraries(ex_checks INTERFACE ex_asio)
else()
    message(STATUS "Asio was not found: its tests and examples are left out")
endif()

if(EX_FULL_TESTS)
    find_path(EX_BOOST_DIR boost/asio/as_tuple.hpp DOC "The directory that holds boost/, of Boost 1.80 or later")
    if(EX_BOOST_DIR)
        ex_add_header_library(ex_boost ${EX_BOOST_DIR} boost)
    else()
        message(STATUS "Boost.Asio was not found: its tests are left out")
    endif()

    # Qt must have been built for this compiler's standard library, so it is looked for unasked only with g++.
    if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND NOT EX_SANITIZE AND NOT CMAKE_CROSSCOMPILING OR Qt6_DIR)
        find_package(Qt6 QUIET COMPONENTS Widgets)
    endif()
    if(NOT TARGET Qt6::Widgets)
        message(STATUS "Qt 6 was not found, or not looked for without Qt6_DIR: its example and tests are left out")
    endif()
endif()

# libc++ has had std::stop_token and std::jthread only since version 20.
include(CheckCXXSourceCompiles)
check_cxx_source_compiles("#include <stop_token>\nint main() { return std::stop_token().stop_possible(); }"
    EX_HAS_STD_STOP_TOKEN)

# ex_glob(VARIABLE GLOB|GLOB_RECURSE PATTERN...): full paths, less those that need something missing here.
function(ex_glob variable mode)
    file(${mode} files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${ARGN})
    if(NOT EX_ASIO_DIR)
        list(FILTER files EXCLUDE REGEX "[^_]asio|tcp")
    endif()
    if(NOT EX_BOOST_DIR)
        list(FILTER files EXCLUDE REGEX "boost_asio")
    endif()
    list(TRANSFORM files PREPEND ${PROJECT_SOURCE_DIR}/)
    foreach(file IN LISTS files)
        if(NOT EX_HAS_STD_STOP_TOKEN AND file MATCHES "\\.cpp$")
            file(READ ${file} text)
            if(text MATCHES "std::(stop_(token|source|callback)|jthread)" AND NOT text MATCHES "__cpp_lib_jthread")
                message(NOTICE "Left out for want of <stop_token>: ${file}")
                list(REMOVE_ITEM files ${file})
            endif()
        endif()
    endforeach()
    set(${variable} ${files} PARENT_SCOPE)
endfunction()

# ex_add_test(NAME LABEL COMMAND...): a test that fails if it hangs.
function(ex_add_test name label)
    add_test(NAME ${name} COMMAND ${ARGN})
    set_tests_properties(${name} PROPERTIES LABELS ${label} TIMEOUT 300)
    if(CMAKE_CROSSCOMPILING_EMULATOR)
        set_tests_properties(${name} PROPERTIES TIMEOUT 900 ENVIRONMENT EX_EMULATOR=${CMAKE_CROSSCOMPILING_EMULATOR})
    endif()
endfunction()

# The start of the command line, for tests that call the compiler themselves.
separate_arguments(EX_COMPILE NATIVE_COMMAND "${CMAKE_CXX_FLAGS}")
list(PREPEND EX_COMPILE ${CMAKE_CXX_COMPILER} ${CMAKE_CXX${CMAKE_CXX_STANDARD}_STANDARD_COMPILE_OPTION})
list(APPEND EX_COMPILE -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/tests)
foreach(library IN ITEMS ex_asio ex_boost)
    if(TARGET ${library} AND MSVC)
        list(APPEND EX_COMPILE /external:W0 /external:I${PROJECT_BINARY_DIR}/third_party/${library})
    elseif(TARGET ${library})
        list(APPEND EX_COMPILE -isystem ${PROJECT_BINARY_DIR}/third_party/${library})
    endif()
endforeach()
if(CMAKE_OSX_SYSROOT)
    list(APPEND EX_COMPILE -isysroot ${CMAKE_OSX_SYSROOT})
endif()

# ex_add_precompiling_test(NAME LABEL FILE TEXT OPTION...): writes and precompiles a header, before the tests that
# require the fixture NAME. Both g++ and clang take FILE.gch in place of `-include FILE`.
function(ex_add_precompiling_test name label file text)
    set(file ${CMAKE_CURRENT_BINARY_DIR}/${file})
    file(CONFIGURE OUTPUT ${file} CONTENT "${text}")
    if(CMAKE_CXX_COMPILER_ID MATCHES "Clang")
        set(instantiate_once -fpch-instantiate-templates)
    endif()
    ex_add_test(${name} ${label} ${EX_COMPILE} ${ARGN} ${instantiate_once} -c -x c++-header ${file} -o ${file}.gch)
    set_tests_properties(${name} PROPERTIES FIXTURES_SETUP ${name})
endfunction()

ex_add_precompiled_headers(ex_library_headers <ex/extras.hpp> <chrono> <iostream> <string> <vector>)
