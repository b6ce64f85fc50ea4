ex_add_test(layout layout
    ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -P ${CMAKE_CURRENT_SOURCE_DIR}/check_layout.cmake)
ex_add_test(layout.crossing layout
    ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -P ${CMAKE_CURRENT_SOURCE_DIR}/check_crossing.cmake)

if(NOT EX_FULL_TESTS)
    return()
endif()

# Each header compiles when it is all that a file includes, and may be included twice.
set(compile ${EX_COMPILE} ${EX_WARNINGS})
if(MSVC)
    list(APPEND compile /Zs)
else()
    set(precompiled core/connect.hpp contexts/pool/pool_context.hpp)  # the last that a header leads to is used
    foreach(header IN LISTS precompiled)
        cmake_path(GET header STEM name)
        ex_add_precompiling_test(precompile.${name} header precompiled/${name}.hpp "#include <ex/${header}>\n"
            ${EX_WARNINGS})
        list(APPEND fixtures precompile.${name})
    endforeach()
    list(APPEND compile -fsyntax-only)
endif()
list(JOIN compile "$<SEMICOLON>" compile)
list(JOIN precompiled "$<SEMICOLON>" precompiled)

ex_glob(headers GLOB_RECURSE ${PROJECT_SOURCE_DIR}/include/ex/*.hpp)
foreach(header IN LISTS headers)
    cmake_path(RELATIVE_PATH header BASE_DIRECTORY ${PROJECT_SOURCE_DIR}/include/ex)
    ex_add_test(header.${header} header ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DHEADER=${header}
        "-DCOMPILE=${compile}" "-DPRECOMPILED=${precompiled}" -P ${CMAKE_CURRENT_SOURCE_DIR}/check_header.cmake)
    set_tests_properties(header.${header} PROPERTIES FIXTURES_REQUIRED "${fixtures}")
endforeach()
