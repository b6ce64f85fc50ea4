# Keeps the Markdown pages true: docs/testing.md describes the rules, and read_pages.cmake applies them.

file(GLOB_RECURSE pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/*.md ${PROJECT_SOURCE_DIR}/examples/*.md)
list(APPEND pages ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/.github/CONTRIBUTING.md)
set(script ${CMAKE_CURRENT_SOURCE_DIR}/read_pages.cmake)
set(read_pages ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR})

ex_add_test(docs.excerpts_and_links docs ${read_pages} -P ${script})
ex_add_test(docs.reference_is_complete docs ${read_pages} -P ${CMAKE_CURRENT_SOURCE_DIR}/check_reference.cmake)
ex_add_test(docs.every_message_is_explained docs ${read_pages} -P ${CMAKE_CURRENT_SOURCE_DIR}/check_messages.cmake)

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

# The reference's declarations become assertions, so a wrong one stops the build at its line of the page.
find_package(Python3 3.9 QUIET COMPONENTS Interpreter)
if(EX_FULL_TESTS AND Python3_FOUND AND EX_HAS_STD_STOP_TOKEN)
    set(reader ${CMAKE_CURRENT_SOURCE_DIR}/read_synopses.py)
    add_custom_command(OUTPUT synopses.cpp DEPENDS ${pages} ${reader} VERBATIM
        COMMAND ${Python3_EXECUTABLE} ${reader} ${PROJECT_SOURCE_DIR} synopses.cpp)
    add_library(docs_synopses OBJECT ${CMAKE_CURRENT_BINARY_DIR}/synopses.cpp)
    target_link_libraries(docs_synopses PRIVATE ex_checks)
    set_target_properties(docs_synopses PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endif()
