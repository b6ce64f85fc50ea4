# Uses the library from another project, in each way.

set(methods fetch_content add_subdirectory find_package single_header)
find_package(PkgConfig QUIET)
find_package(Git QUIET)
if(PkgConfig_FOUND AND NOT MSVC)
    list(APPEND methods pkg_config)
endif()
if(Git_FOUND)
    list(APPEND methods git_url)
endif()
if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.28 AND CMAKE_GENERATOR MATCHES "Ninja" AND (
        (CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 16) OR
        (CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 22)))
    list(APPEND methods module_find_package module_git_url)
else()
    message(STATUS "The tests of `import ex;` are left out: they need CMake 3.28, Ninja, and g++ 16 or clang 22")
endif()

foreach(method IN LISTS methods)
    ex_add_test(package.${method} package ${CMAKE_COMMAND} -DMETHOD=${method} -DROOT=${PROJECT_SOURCE_DIR}
        -DGENERATOR=${CMAKE_GENERATOR} -DCOMPILER=${CMAKE_CXX_COMPILER} -DFLAGS=${CMAKE_CXX_FLAGS}
        -DTOOLCHAIN=${CMAKE_TOOLCHAIN_FILE} -P ${CMAKE_CURRENT_SOURCE_DIR}/consume.cmake)
endforeach()
