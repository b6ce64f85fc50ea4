# Each solution passes its check. Each starting point compiles and fails it, and so does each wrong answer.
#
# NAME.txt has the wrong answers to an exercise, as changes to its solution. One begins with a line
# `== its_name: TEXT`, where the text is a part of the rule that the check must name. Lines that begin with `-`
# are replaced by the `+` lines after them. Indentation does not count.

if(MSVC OR NOT EX_HAS_STD_STOP_TOKEN)
    return()
endif()

set(exercises ${PROJECT_SOURCE_DIR}/examples/exercises)
list(JOIN EX_WARNINGS " " warnings)

# ex_add_check(EXERCISE CASE LABEL VERDICT SCRIPT OPTION...)
function(ex_add_check name case label verdict script)
    ex_add_test(exercise.${name}.${case} ${label} ${CMAKE_COMMAND} -DCXX=${CMAKE_CXX_COMPILER}
        -DEMULATOR=${CMAKE_CROSSCOMPILING_EMULATOR}
        "-DFLAGS=${CMAKE_CXX_FLAGS}" -DWORK_DIR=${CMAKE_CURRENT_BINARY_DIR}/${name}/${case} ${ARGN} -P ${script} ${name})
    set_tests_properties(exercise.${name}.${case} PROPERTIES
        PASS_REGULAR_EXPRESSION "==> ${name}: ${verdict}" SKIP_REGULAR_EXPRESSION "cannot be judged")
endfunction()

file(GLOB solutions CONFIGURE_DEPENDS ${exercises}/solutions/*.hpp)
foreach(solution IN LISTS solutions)
    cmake_path(GET solution STEM name)
    ex_add_check(${name} solution exercise correct ${exercises}/check.cmake
        -DSOLUTIONS=ON "-DFLAGS=${CMAKE_CXX_FLAGS} ${warnings}")
    ex_add_check(${name} start exercise "not right yet" ${exercises}/check.cmake)

    set(changes ${CMAKE_CURRENT_SOURCE_DIR}/${name}.txt)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${changes})
    file(STRINGS ${changes} headings REGEX "^== ")
    list(LENGTH headings count)
    if(count LESS 5)
        message(SEND_ERROR "${changes} needs at least five wrong answers")
    endif()
    foreach(heading IN LISTS headings)
        string(REGEX MATCH "^== ([a-z_]+): (.+)" ignored "${heading}")
        ex_add_check(${name} ${CMAKE_MATCH_1} wrong_exercise "not right yet\n *The rule: [^\n]*${CMAKE_MATCH_2}"
            ${CMAKE_CURRENT_SOURCE_DIR}/change_and_check.cmake -DNAME=${name} -DCASE=${CMAKE_MATCH_1})
    endforeach()
endforeach()

# Answers that are right, but for the faults of g++ 12.2. The checker must name the compiler.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 12.3)
    foreach(case IN ITEMS "condition=can hang" "aggregate=destroys twice")
        string(REPLACE "=" ";" case ${case})
        list(POP_FRONT case folder words)
        ex_add_check(middle_stage gcc12_${folder} wrong_exercise "not right yet.*Perhaps the compiler: [^\n]*${words}"
            ${exercises}/check.cmake -DANSWERS=${CMAKE_CURRENT_SOURCE_DIR}/gcc12_${folder})
    endforeach()
endif()
