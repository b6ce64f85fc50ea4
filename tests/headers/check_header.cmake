# Compiles, with COMPILE, a file that only includes HEADER twice.
#
# Most of that time goes on what nearly every header includes. So if HEADER leads to one of PRECOMPILED, that one
# is read in its compiled form. This hides no missing #include, since HEADER would have brought it in anyway.

cmake_minimum_required(VERSION 3.21)

set(reached "")
set(unread ${HEADER})
while(unread)
    list(POP_BACK unread header)
    file(STRINGS ${ROOT}/include/ex/${header} includes REGEX "^#include <ex/")
    list(TRANSFORM includes REPLACE "^#include <ex/([^>]+)>.*" "\\1")
    list(REMOVE_ITEM includes ${reached} "")
    list(APPEND reached ${includes})
    list(APPEND unread ${includes})
endwhile()

foreach(header IN LISTS PRECOMPILED)
    if(header IN_LIST reached)
        cmake_path(GET header FILENAME name)
        set(shortcut -include precompiled/${name})
    endif()
endforeach()

file(WRITE ${HEADER}.cpp "#include <ex/${HEADER}>\n#include <ex/${HEADER}>\n")
execute_process(COMMAND ${COMPILE} ${shortcut} ${HEADER}.cpp COMMAND_ERROR_IS_FATAL ANY)
