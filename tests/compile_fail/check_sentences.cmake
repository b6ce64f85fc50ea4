# Every sentence in namespace `why` must be explained in docs/errors.md, which must name no other.

cmake_minimum_required(VERSION 3.21)
include(${CMAKE_CURRENT_LIST_DIR}/../cmake/check_rows.cmake)

set(declared)
file(GLOB_RECURSE headers ${ROOT}/include/ex/*.hpp)
foreach(header IN LISTS headers)
    file(READ ${header} text)
    string(REPLACE ";" "" text "${text}")
    string(REGEX MATCHALL "namespace why {[^}]*}" blocks "${text}")
    string(REGEX MATCHALL "struct [a-z0-9_]+" sentences "${blocks}")
    list(TRANSFORM sentences REPLACE "^struct " "")
    list(APPEND declared ${sentences})
endforeach()
if(NOT declared)
    message(FATAL_ERROR "Found no sentences under ${ROOT}/include")
endif()

check_rows(docs/errors.md "[a-z0-9_]+" ${declared})
