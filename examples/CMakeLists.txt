# Each NAME.cpp is a program. It is tested against NAME.expected, and by tests/examples/NAME.{cmake,cpp}.

function(ex_add_example_tests name directory)
    set(tests ${PROJECT_SOURCE_DIR}/tests)
    set(run ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:${name}> -DEMULATOR=${CMAKE_CROSSCOMPILING_EMULATOR})
    set(run_in_empty_directory ${run} -DWORK_DIR=${CMAKE_CURRENT_BINARY_DIR}/work/${name})
    if(EXISTS ${directory}/${name}.expected)
        ex_add_test(example.${name} example
            ${run} -DEXPECTED=${directory}/${name}.expected -P ${tests}/cmake/expect_output.cmake)
    endif()
    if(EXISTS ${tests}/examples/${name}.cmake)
        ex_add_test(example.${name}.script example ${run_in_empty_directory}
            -DSCRIPT=${tests}/examples/${name}.cmake -P ${tests}/cmake/drive_example.cmake)
    elseif(EXISTS ${tests}/examples/${name}.cpp AND UNIX)
        ex_add_program(drive_${name} ${tests}/examples/${name}.cpp)
        target_precompile_headers(drive_${name} REUSE_FROM ex_library_headers)
        ex_add_test(example.${name}.driver example ${run_in_empty_directory}
            -DDRIVER=$<TARGET_FILE:drive_${name}> -P ${tests}/cmake/drive_example.cmake)
    endif()
endfunction()

# Globbed only so that a new file makes CMake run again.
ex_glob(checks GLOB_RECURSE *.expected ${PROJECT_SOURCE_DIR}/tests/examples/*)

ex_glob(sources GLOB_RECURSE *.cpp)
list(FILTER sources EXCLUDE REGEX "/examples/((exercises/checks|qt)/[^/]+|services/[^/]+/[^/]+)$")
foreach(source IN LISTS sources)
    cmake_path(GET source STEM name)
    cmake_path(GET source PARENT_PATH directory)
    ex_add_program(${name} ${source})
    if(NOT directory MATCHES "/using$")  # readers paste these, so each must have the includes that it needs
        target_precompile_headers(${name} REUSE_FROM ex_library_headers)
    endif()
    if(EX_BUILD_TESTS)
        ex_add_example_tests(${name} ${directory})
    endif()
endforeach()

if(EX_FULL_TESTS)
    add_subdirectory(services)
endif()
if(TARGET Qt6::Widgets)
    add_subdirectory(qt)
endif()
if(EX_BUILD_TESTS)
    add_subdirectory(exercises)
endif()
