# Defines ex::module, for `import ex;`, or else says why not in ex_module_NOT_FOUND_MESSAGE. A module must be built
# with its user's options, so it is never installed built.

set(ex_module_FOUND FALSE)
if(CMAKE_VERSION VERSION_LESS 3.28)
    set(ex_module_NOT_FOUND_MESSAGE "The module ex needs CMake 3.28 or later")
elseif(NOT CMAKE_GENERATOR MATCHES "Ninja|Visual Studio")
    set(ex_module_NOT_FOUND_MESSAGE "The module ex needs a generator that can build modules, such as Ninja")
elseif(NOT CMAKE_CXX_SCANDEP_SOURCE)  # CMake sets it for each compiler whose imports it can read
    set(ex_module_NOT_FOUND_MESSAGE "The module ex needs a compiler with which CMake can build modules")
else()
    set(ex_module_FOUND TRUE)
endif()

if(ex_module_FOUND AND NOT TARGET ex::module)
    add_library(ex_module STATIC EXCLUDE_FROM_ALL)
    add_library(ex::module ALIAS ex_module)
    target_sources(ex_module PUBLIC FILE_SET CXX_MODULES BASE_DIRS ${CMAKE_CURRENT_LIST_DIR}
        FILES ${CMAKE_CURRENT_LIST_DIR}/ex.cppm)
    target_link_libraries(ex_module PUBLIC ex::ex)
endif()
