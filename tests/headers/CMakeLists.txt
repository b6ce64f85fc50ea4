ex_add_test(layout layout
    ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -P ${CMAKE_CURRENT_SOURCE_DIR}/check_layout.cmake)

if(NOT EX_FULL_TESTS)
    return()
endif()

# Each header compiles when it is all that a file includes, and may be included twice.
if(MSVC)
    set(parse_only /Zs)
else()
    set(parse_only -fsyntax-only)
endif()

ex_glob(headers GLOB_RECURSE ${PROJECT_SOURCE_DIR}/include/ex/*.hpp)
foreach(header IN LISTS headers)
    cmake_path(RELATIVE_PATH header BASE_DIRECTORY ${PROJECT_SOURCE_DIR}/include/ex)
    file(CONFIGURE OUTPUT ${header}.cpp CONTENT "#include <ex/${header}>\n#include <ex/${header}>\n")
    ex_add_test(header.${header} header
        ${EX_COMPILE} ${EX_WARNINGS} ${parse_only} ${CMAKE_CURRENT_BINARY_DIR}/${header}.cpp)
endforeach()
