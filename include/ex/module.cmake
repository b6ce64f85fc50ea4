# Defines ex::module, for `import ex;`. A module must be built with its user's options, so it is never installed built.

if(CMAKE_VERSION VERSION_LESS 3.28)
    message(FATAL_ERROR "The module ex needs CMake 3.28 or later")
endif()

if(NOT TARGET ex::module)
    add_library(ex_module STATIC EXCLUDE_FROM_ALL)
    add_library(ex::module ALIAS ex_module)
    target_sources(ex_module PUBLIC FILE_SET CXX_MODULES BASE_DIRS ${CMAKE_CURRENT_LIST_DIR}
        FILES ${CMAKE_CURRENT_LIST_DIR}/ex.cppm)
    target_link_libraries(ex_module PUBLIC ex::ex)
endif()
