# Compiles the preamble of SOURCE and its case CASE with COMPILE. That must give exactly one error, which
# has the case's text, points at the case, and takes no more than MAX_LINES lines (if that is set).

cmake_minimum_required(VERSION 3.21)
set(marker "\n// case: ")

function(count_lines variable text)
    string(REGEX REPLACE "[^\n]+" "" ends "${text}")
    string(LENGTH "${ends}" count)
    set(${variable} ${count} PARENT_SCOPE)
endfunction()

file(READ ${SOURCE} text)
string(FIND "${text}" "${marker}" preamble_end)
string(SUBSTRING "${text}" 0 ${preamble_end} preamble)
string(FIND "${text}" "${marker}${CASE}\n" case_begin)
math(EXPR case_begin "${case_begin} + 1")
string(SUBSTRING "${text}" 0 ${case_begin} before)
string(SUBSTRING "${text}" ${case_begin} -1 rest)
string(FIND "${rest}" "${marker}" case_length)
string(SUBSTRING "${rest}" 0 ${case_length} case)

if(NOT case MATCHES "#ifdef MISTAKE +// error: ([^\n]+)")
    message(FATAL_ERROR "The case has no line `#ifdef MISTAKE  // error: TEXT`")
endif()
set(expected "${CMAKE_MATCH_1}")
# Compilers quote source lines, so the text must not be in the source that they see.
string(REGEX REPLACE "(#ifdef MISTAKE) +// error: [^\n]+" "\\1" case "${case}")

cmake_path(GET SOURCE STEM topic)
count_lines(lines_before "${before}")
math(EXPR first_line "${lines_before} + 1")
set(program ${CMAKE_CURRENT_BINARY_DIR}/${topic}.${CASE}.cpp)
file(WRITE ${program} "#line 1 \"${SOURCE}\"\n${preamble}\n#line ${first_line} \"${SOURCE}\"\n${case}\n")

set(ENV{LC_ALL} C)
execute_process(COMMAND ${COMPILE} ${program} ERROR_VARIABLE output OUTPUT_VARIABLE output)
message(NOTICE "${output}")

string(REGEX MATCHALL ": (fatal )?error: " errors "${output}")
list(LENGTH errors error_count)
count_lines(line_count "${output}")
string(FIND "${output}" "${expected}" expected_at)
string(FIND "${output}" "${SOURCE}:" source_at)
if(NOT error_count EQUAL 1)
    message(FATAL_ERROR "Expected one error, and got ${error_count}")
elseif(expected_at EQUAL -1)
    message(FATAL_ERROR "The error does not say: ${expected}")
elseif(source_at EQUAL -1)
    message(FATAL_ERROR "The error does not point at ${SOURCE}")
elseif(MAX_LINES AND line_count GREATER MAX_LINES)
    message(FATAL_ERROR "The error takes ${line_count} lines, and ${MAX_LINES} are allowed")
endif()
