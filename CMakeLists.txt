cmake_minimum_required(VERSION 3.21...3.25)
project(ex VERSION 0.2.0 DESCRIPTION "Senders and receivers for C++20" LANGUAGES CXX)

option(EX_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(EX_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(EX_FULL_TESTS "Add the slower tests: of compilers, platforms and tools, and the models" OFF)
option(EX_BUILD_BENCHMARKS "Build the benchmarks, beside the tests" OFF)
option(EX_BUILD_MODULE "Define the target ex::module, for `import ex;`" OFF)
option(EX_INSTALL "Install the headers and the CMake package" ${PROJECT_IS_TOP_LEVEL})

include(GNUInstallDirs)
find_package(Threads REQUIRED)

add_library(ex INTERFACE)
add_library(ex::ex ALIAS ex)
target_include_directories(ex INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(ex INTERFACE cxx_std_20)
target_link_libraries(ex INTERFACE Threads::Threads)
if(EX_BUILD_MODULE)
    include(include/ex/module.cmake)
    if(NOT ex_module_FOUND)
        message(FATAL_ERROR ${ex_module_NOT_FOUND_MESSAGE})
    endif()
endif()

if(EX_INSTALL)
    include(CMakePackageConfigHelpers)
    set(package_dir ${CMAKE_INSTALL_DATADIR}/cmake/ex)
    file(CONFIGURE OUTPUT ex-config.cmake @ONLY CONTENT [[
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/ex-targets.cmake")
if("module" IN_LIST ex_FIND_COMPONENTS)
    get_target_property(ex_INCLUDE_DIR ex::ex INTERFACE_INCLUDE_DIRECTORIES)
    include("${ex_INCLUDE_DIR}/ex/module.cmake")
endif()
foreach(ex_component IN LISTS ex_FIND_COMPONENTS)
    if(NOT ex_component STREQUAL "module")
        set(ex_${ex_component}_FOUND FALSE)
        set(ex_${ex_component}_NOT_FOUND_MESSAGE "ex has no component ${ex_component}. Its only one is module.")
    endif()
    if(ex_FIND_REQUIRED_${ex_component} AND NOT ex_${ex_component}_FOUND)
        set(ex_FOUND FALSE)
        set(ex_NOT_FOUND_MESSAGE "${ex_${ex_component}_NOT_FOUND_MESSAGE}")
    endif()
endforeach()
unset(ex_component)
]])
    write_basic_package_version_file(ex-config-version.cmake COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
    install(DIRECTORY include/ex DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
    install(TARGETS ex EXPORT ex-targets)
    install(EXPORT ex-targets NAMESPACE ex:: DESTINATION ${package_dir})
    install(FILES ${PROJECT_BINARY_DIR}/ex-config.cmake ${PROJECT_BINARY_DIR}/ex-config-version.cmake
        DESTINATION ${package_dir})
    # pkg-config finds the headers from the file's own place, so the prefix can be moved.
    set(pc_dir ${CMAKE_INSTALL_DATADIR}/pkgconfig)
    file(RELATIVE_PATH pc_to_headers ${CMAKE_INSTALL_FULL_DATADIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
    file(CONFIGURE OUTPUT ex.pc @ONLY CONTENT [[
includedir=${pcfiledir}/@pc_to_headers@

Name: ex
Description: @PROJECT_DESCRIPTION@
Version: @PROJECT_VERSION@
Cflags: -I${includedir} -pthread
Libs: -pthread
]])
    install(FILES ${PROJECT_BINARY_DIR}/ex.pc DESTINATION ${pc_dir})
    install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/licenses/ex)
endif()

if(EX_BUILD_TESTS OR EX_BUILD_EXAMPLES)
    enable_testing()
    include(tests/cmake/programs.cmake)
endif()
if(EX_BUILD_TESTS)
    add_subdirectory(tests)
endif()
if(EX_BUILD_EXAMPLES)
    add_subdirectory(examples)
endif()
