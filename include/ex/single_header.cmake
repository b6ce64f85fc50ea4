# Joins the library into one header: cmake -DOUTPUT=ex.hpp -P include/ex/single_header.cmake
#
# It has <ex/execution.hpp> and <ex/extras.hpp>. To choose others, add an option such as "-DHEADERS=extras;testing".

cmake_minimum_required(VERSION 3.21)

if(NOT OUTPUT)
    message(FATAL_ERROR "Name the file to write, with -DOUTPUT=ex.hpp before -P")
endif()
if(NOT HEADERS)
    set(HEADERS execution extras)
endif()

# Appends a header to the global property `joined`, after those that it includes, unless it is there already.
function(append_header name)
    get_property(is_there GLOBAL PROPERTY has_${name})
    if(is_there)
        return()
    elseif(NOT EXISTS ${CMAKE_CURRENT_LIST_DIR}/${name})
        message(FATAL_ERROR "There is no header <ex/${name}>")
    endif()
    set_property(GLOBAL PROPERTY has_${name} TRUE)

    file(READ ${CMAKE_CURRENT_LIST_DIR}/${name} rest)
    string(REPLACE "#pragma once\n" "" rest "\n${rest}")
    while(rest MATCHES "\n#include <ex/([^>]+)>")
        set(line "${CMAKE_MATCH_0}")
        set(included ${CMAKE_MATCH_1})
        string(FIND "${rest}" "${line}" start)
        string(SUBSTRING "${rest}" 0 ${start} before)
        set_property(GLOBAL APPEND_STRING PROPERTY joined "${before}\n")
        append_header(${included})
        string(LENGTH "${before}${line}" end)
        string(SUBSTRING "${rest}" ${end} -1 rest)
    endwhile()
    set_property(GLOBAL APPEND_STRING PROPERTY joined "${rest}")
endfunction()

foreach(header IN LISTS HEADERS)
    append_header(${header}.hpp)
endforeach()

# The licence is at the top of a checkout, and under share/ in an installed tree.
find_file(licence LICENSE PATHS ${CMAKE_CURRENT_LIST_DIR}/../.. PATH_SUFFIXES share/licenses/ex NO_DEFAULT_PATH REQUIRED)
file(READ ${licence} terms)
get_property(joined GLOBAL PROPERTY joined)
string(REGEX REPLACE "\n\n\n+" "\n\n" joined "${joined}")
file(WRITE ${OUTPUT} "/* ex, joined into one header by single_header.cmake.\n\n${terms}*/\n"
    "#ifndef EX_SINGLE_HEADER\n#define EX_SINGLE_HEADER\n${joined}\n#endif\n")
