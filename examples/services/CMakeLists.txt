# The larger recipes. They take long to compile, and most need Boost, so only EX_FULL_TESTS builds them.

add_library(connection_pool OBJECT pool/connection_pool.cpp)
target_link_libraries(connection_pool PRIVATE ex_checks)
ex_add_program(pool_demo pool/pool_demo.cpp)
target_link_libraries(pool_demo PRIVATE connection_pool)
foreach(target IN ITEMS connection_pool pool_demo)
    target_precompile_headers(${target} REUSE_FROM ex_library_headers)
endforeach()
if(EX_BUILD_TESTS)
    ex_add_example_tests(pool_demo ${CMAKE_CURRENT_SOURCE_DIR}/pool)
    ex_add_program(test_connection_pool ${PROJECT_SOURCE_DIR}/tests/examples/connection_pool.cpp)
    target_link_libraries(test_connection_pool PRIVATE connection_pool ex_catch)
    target_precompile_headers(test_connection_pool REUSE_FROM ex_test_headers)
    ex_add_test(example.connection_pool example test_connection_pool)
endif()

if(NOT TARGET ex_boost OR NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR CMAKE_CROSSCOMPILING)
    message(STATUS "The examples that use Boost are left out: they need that, and Linux")
    return()
endif()

ex_add_program(adopting_asio adopting/adopting_asio.cpp)
target_link_libraries(adopting_asio PRIVATE ex_boost)
if(EX_BUILD_TESTS)
    ex_add_example_tests(adopting_asio ${CMAKE_CURRENT_SOURCE_DIR}/adopting)
endif()

find_package(Python3 3.9 QUIET COMPONENTS Interpreter)

function(ex_add_service name source)
    ex_add_program(${name} ${source})
    target_link_libraries(${name} PRIVATE ex_boost ${ARGN})
    if(EX_BUILD_TESTS AND Python3_FOUND)
        ex_add_test(example.${name} example ${Python3_EXECUTABLE} -B
            ${PROJECT_SOURCE_DIR}/tests/examples/test_${name}.py $<TARGET_FILE:${name}>)
    endif()
endfunction()

find_package(OpenSSL QUIET)
find_package(SQLite3 QUIET)
set(sqlite SQLite3::SQLite3)
if(NOT TARGET ${sqlite})
    set(sqlite SQLite::SQLite3)  # its name in an older CMake
endif()
if(OpenSSL_FOUND AND SQLite3_FOUND)
    # A compiler with a sysroot of its own may be unable to use the system's libraries.
    set(CMAKE_REQUIRED_LIBRARIES OpenSSL::SSL ${sqlite})
    check_cxx_source_compiles("#include <openssl/ssl.h>\n#include <sqlite3.h>\n#include <thread>
        int main() { return SSL_CTX_new(nullptr) != nullptr && sqlite3_initialize() != 0; }" EX_CAN_BUILD_HTTP_SERVICE)
endif()
if(EX_CAN_BUILD_HTTP_SERVICE AND EX_HAS_STD_STOP_TOKEN)
    ex_add_service(http_service http/http_service.cpp OpenSSL::SSL ${sqlite})
    if(EX_BUILD_BENCHMARKS)
        # compare_http.py builds this one.
        ex_add_program(asio_http_service EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/tests/benchmarks/asio_http_service.cpp)
        target_link_libraries(asio_http_service PRIVATE ex_boost OpenSSL::SSL ${sqlite})
    endif()
else()
    message(STATUS "The HTTP service is left out: it needs OpenSSL, SQLite and std::stop_token")
endif()

file(STRINGS ${EX_BOOST_DIR}/boost/process/v2/detail/config.hpp is_header_only REGEX "BOOST_PROCESS_V2_HEADER_ONLY")
if(is_header_only)
    ex_add_service(job_runner jobs/job_runner.cpp)
else()
    message(STATUS "The job runner is left out: this Boost.Process needs a library")
endif()
