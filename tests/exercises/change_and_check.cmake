# Makes the wrong answer CASE from the solution of the exercise NAME, in WORK_DIR, and checks it.

cmake_minimum_required(VERSION 3.21)
set(exercises ${CMAKE_CURRENT_LIST_DIR}/../../examples/exercises)

file(READ ${exercises}/solutions/${NAME}.hpp answer)
string(REGEX REPLACE "\n +" "\n" answer "${answer}")
file(READ ${CMAKE_CURRENT_LIST_DIR}/${NAME}.txt changes)
string(REGEX MATCH "== ${CASE}:[^\n]*((\n[-+][^\n]*)+)" ignored "${changes}")
set(changes "${CMAKE_MATCH_1}")

while(changes MATCHES "^((\n-[^\n]*)+)((\n[+][^\n]*)*)(.*)$")
    set(old "${CMAKE_MATCH_1}")
    set(new "${CMAKE_MATCH_3}")
    set(changes "${CMAKE_MATCH_5}")
    string(REGEX REPLACE "\n- *" "\n" old "${old}")
    string(REGEX REPLACE "\n[+] *" "\n" new "${new}")
    string(FIND "${answer}" "${old}" at)
    if(at EQUAL -1)
        message(FATAL_ERROR "The solution does not have these lines:${old}")
    endif()
    string(REPLACE "${old}" "${new}" answer "${answer}")
endwhile()

file(WRITE ${WORK_DIR}/${NAME}.hpp "${answer}")
set(ANSWERS ${WORK_DIR})
include(${exercises}/check.cmake)
