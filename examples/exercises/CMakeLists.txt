# Each solution passes its check, and each starting point compiles and fails it for the intended reason.

if(MSVC OR NOT EX_HAS_STD_STOP_TOKEN)
    return()
endif()

function(ex_add_exercise name complaint)
    list(JOIN EX_WARNINGS " " warnings)
    set(check ${CMAKE_COMMAND} -DCXX=${CMAKE_CXX_COMPILER})
    set(script -P ${CMAKE_CURRENT_SOURCE_DIR}/check.cmake ${name})
    ex_add_test(exercise.${name}.solution exercise ${check} -DSOLUTIONS=ON "-DFLAGS=${CMAKE_CXX_FLAGS} ${warnings}"
        -DWORK_DIR=${CMAKE_CURRENT_BINARY_DIR}/${name}/solution ${script})
    ex_add_test(exercise.${name}.start exercise ${check} "-DFLAGS=${CMAKE_CXX_FLAGS}"
        -DWORK_DIR=${CMAKE_CURRENT_BINARY_DIR}/${name}/start ${script})
    set_tests_properties(exercise.${name}.start PROPERTIES
        PASS_REGULAR_EXPRESSION "${complaint}.*==> ${name}: not right yet")
    set_tests_properties(exercise.${name}.solution exercise.${name}.start PROPERTIES
        SKIP_REGULAR_EXPRESSION "cannot be judged")

    # Never built: it gives clang-tidy and editors the command line.
    add_library(exercise_${name} OBJECT EXCLUDE_FROM_ALL checks/${name}.cpp)
    target_include_directories(exercise_${name} PRIVATE solutions)
    target_link_libraries(exercise_${name} PRIVATE ex_checks)
endfunction()

ex_add_exercise(then "should have got .value 20., and got ..")
ex_add_exercise(when_all "should have got .value 1 2., and got ..")
ex_add_exercise(run_loop "should have got .a, b, c., and got ..")
ex_add_exercise(hunt_cancel "should have got .stopped., and got .value 1.")
ex_add_exercise(hunt_wait "after the waiter had destroyed it")
ex_add_exercise(hunt_join "(data race|should have got .sum 4.)")
