# Keeps the Markdown pages true: docs/testing.md describes the rules, and read_pages.cmake applies them.

file(GLOB_RECURSE pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/*.md ${PROJECT_SOURCE_DIR}/examples/*.md)
list(APPEND pages ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/.github/CONTRIBUTING.md)
set(script ${CMAKE_CURRENT_SOURCE_DIR}/read_pages.cmake)
set(read_pages ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR})

ex_add_test(docs.excerpts_and_links docs ${read_pages} -P ${script})
ex_add_test(docs.reference_is_complete docs ${read_pages} -P ${CMAKE_CURRENT_SOURCE_DIR}/check_reference.cmake)

set(program ${CMAKE_CURRENT_BINARY_DIR}/snippets.cpp)
add_custom_command(OUTPUT ${program} DEPENDS ${pages} ${script} VERBATIM
    COMMAND ${read_pages} -DPROGRAM=${program} -P ${script})
ex_add_program(docs_snippets ${program})
target_precompile_headers(docs_snippets REUSE_FROM ex_library_headers)
ex_fit_mingw(${program})
if(NOT MSVC)
    # A snippet may name a result just to show its type.
    target_compile_options(docs_snippets PRIVATE -Wno-unused)
endif()
ex_add_test(docs.snippets docs docs_snippets)
