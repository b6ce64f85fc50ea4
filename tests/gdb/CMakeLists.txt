# The scripts in include/ex/gdb, on a debug build and on an optimised one.

find_program(EX_GDB gdb)
find_package(Python3 3.9 QUIET COMPONENTS Interpreter)
if(EX_GDB)
    execute_process(COMMAND ${EX_GDB} -nx -batch -ex "python assert int(gdb.VERSION.split('.')[0]) >= 13"
        RESULT_VARIABLE gdb_is_unfit OUTPUT_QUIET ERROR_QUIET)
endif()
if(NOT EX_GDB OR gdb_is_unfit OR NOT Python3_FOUND OR NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR CMAKE_CROSSCOMPILING
        OR EX_SANITIZE)
    message(STATUS "The gdb tests are left out: they need Linux, Python, gdb 13 with Python, and no sanitizer")
    return()
endif()

foreach(level IN ITEMS 0 2)
    ex_add_program(gdb_program_O${level} program.cpp)
    target_compile_options(gdb_program_O${level} PRIVATE -g -O${level})
endforeach()
set_target_properties(gdb_program_O2 PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

set(driver ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/test_gdb.py ${EX_GDB})
ex_add_test(gdb.debug gdb ${driver} $<TARGET_FILE:gdb_program_O0>)
ex_add_test(gdb.optimised gdb ${driver} $<TARGET_FILE:gdb_program_O2> AnyBuild)
