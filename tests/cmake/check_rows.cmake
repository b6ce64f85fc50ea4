# check_rows(PAGE PATTERN ENTRY...): a row of the page's tables whose first cell is code that matches PATTERN
# explains that text. Each entry must have such a row, and each such row must be for an entry.
function(check_rows page pattern)
    file(READ ${ROOT}/${page} text)
    string(REGEX MATCHALL "\n[|] `${pattern}` [|]" explained "${text}")
    list(TRANSFORM explained REPLACE "^[^`]*`([^`]*)`.*$" "\\1")

    foreach(entry IN LISTS ARGN)
        if(NOT entry IN_LIST explained)
            message(SEND_ERROR "${page} has no row for: ${entry}")
        endif()
    endforeach()
    foreach(entry IN LISTS explained)
        if(NOT entry IN_LIST ARGN)
            message(SEND_ERROR "${page} explains what no header has: ${entry}")
        endif()
    endforeach()
endfunction()
