# A file here is a preamble and then cases, each from a line `// case: NAME` to the next. A case holds
# `#ifdef MISTAKE  // error: TEXT`, the wrong code, `#else`, the right code and `#endif`.

ex_add_test(docs.every_error_is_explained docs
    ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -P ${CMAKE_CURRENT_SOURCE_DIR}/check_sentences.cmake)

ex_glob(sources GLOB *.cpp)
if(NOT sources OR MSVC)  # check_case.cmake reads the messages of g++ and clang
    return()
endif()

# The right code of every file is built like any other, so it also meets the warnings and clang-tidy.
add_library(mistakes_corrected OBJECT ${sources})
target_link_libraries(mistakes_corrected PRIVATE ex_checks)
target_precompile_headers(mistakes_corrected REUSE_FROM ex_library_headers)

# With the library precompiled, a case costs only itself.
set(umbrella ${CMAKE_CURRENT_BINARY_DIR}/umbrella.hpp)
ex_add_precompiling_test(precompile.umbrella mistake umbrella.hpp "#include <chrono>\n#include <ex/extras.hpp>\n")

set(compile ${EX_COMPILE} -I${CMAKE_CURRENT_SOURCE_DIR} -include ${umbrella} -fsyntax-only -DMISTAKE)
list(JOIN compile "$<SEMICOLON>" compile)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    set(max_lines 15)
endif()

foreach(source IN LISTS sources)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
    cmake_path(GET source STEM topic)
    file(STRINGS ${source} cases REGEX "^// case: ")
    if(NOT cases)
        message(SEND_ERROR "${source} has no line that begins with `// case: `")
    endif()
    list(TRANSFORM cases REPLACE "^// case: " "")
    foreach(case IN LISTS cases)
        ex_add_test(mistake.${topic}.${case} mistake ${CMAKE_COMMAND} "-DCOMPILE=${compile}" -DSOURCE=${source}
            -DCASE=${case} -DMAX_LINES=${max_lines} -P ${CMAKE_CURRENT_SOURCE_DIR}/check_case.cmake)
        set_tests_properties(mistake.${topic}.${case} PROPERTIES FIXTURES_REQUIRED precompile.umbrella)
    endforeach()
endforeach()
