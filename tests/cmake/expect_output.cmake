# Runs PROGRAM in the directory of the file EXPECTED. It must exit with 0 and print exactly that file.

cmake_path(GET EXPECTED PARENT_PATH directory)
execute_process(COMMAND ${EMULATOR} ${PROGRAM} WORKING_DIRECTORY ${directory}
    RESULT_VARIABLE status OUTPUT_VARIABLE actual)
file(READ ${EXPECTED} expected)
string(REPLACE "\r\n" "\n" actual "${actual}")
string(REPLACE "\r\n" "\n" expected "${expected}")
if(NOT status STREQUAL "0" OR NOT actual STREQUAL expected)
    message(NOTICE "--- expected\n${expected}--- printed\n${actual}--- exit status: ${status}")
    message(FATAL_ERROR "${PROGRAM} does not match ${EXPECTED}")
endif()
