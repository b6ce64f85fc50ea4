# Every message with which the library ends a program must have a row in docs/messages.md, which must have no
# other. The advice that some messages give after a semicolon is left out.

cmake_minimum_required(VERSION 3.21)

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

file(READ ${ROOT}/docs/messages.md page)
string(REGEX MATCHALL "\n[|] `[^`]+` [|]" explained "${page}")
list(TRANSFORM explained REPLACE "^[^`]*`([^`]*)`.*$" "\\1")

foreach(message IN LISTS printed)
    if(NOT message IN_LIST explained)
        message(SEND_ERROR "docs/messages.md has no row for: ${message}")
    endif()
endforeach()
foreach(message IN LISTS explained)
    if(NOT message IN_LIST printed)
        message(SEND_ERROR "docs/messages.md explains what no header prints: ${message}")
    endif()
endforeach()
