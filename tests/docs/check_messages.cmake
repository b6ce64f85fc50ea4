# Every message with which the library ends a program must have a row in docs/messages.md, which must have no
# other. The advice that some messages give after a semicolon is left out.

cmake_minimum_required(VERSION 3.21)
include(${CMAKE_CURRENT_LIST_DIR}/../cmake/check_rows.cmake)

set(printed)
file(GLOB_RECURSE headers ${ROOT}/include/ex/*.hpp)
foreach(header IN LISTS headers)
    file(READ ${header} text)
    string(REGEX REPLACE "\"\n *\"" "" text "${text}")  # joins the parts of a long literal
    string(REGEX MATCHALL "(terminate_because|life_[.]check)[(][ \n]*\"[^\";]*" calls "${text}")
    list(TRANSFORM calls REPLACE "^[^\"]*\"" "")
    list(APPEND printed ${calls})
endforeach()
if(NOT printed)
    message(FATAL_ERROR "Found no messages under ${ROOT}/include")
endif()

check_rows(docs/messages.md "[^`]+" ${printed})
