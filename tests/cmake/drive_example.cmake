# Tests the example PROGRAM in an empty WORK_DIR, by a CMake SCRIPT or by a DRIVER program.

cmake_minimum_required(VERSION 3.21)
file(REMOVE_RECURSE ${WORK_DIR})
file(MAKE_DIRECTORY ${WORK_DIR})
if(SCRIPT)
    include(${SCRIPT})
else()
    execute_process(COMMAND ${EMULATOR} ${DRIVER} ${PROGRAM} ${WORK_DIR} COMMAND_ERROR_IS_FATAL ANY)
endif()
file(REMOVE_RECURSE ${WORK_DIR})
