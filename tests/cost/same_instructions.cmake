# Passes if, at -O2, a pipeline of just and then compiles to the instructions of the direct calls.
# Given COMPILE (a command line, with | between its words) and SOURCE. With CALLS_ONLY, only the functions
# that are called must be the same.

string(REPLACE "|" ";" COMPILE "${COMPILE}")
execute_process(COMMAND ${COMPILE} -O2 -fno-stack-protector -S -o pipeline.s ${SOURCE} COMMAND_ERROR_IS_FATAL ANY)
file(READ pipeline.s assembly)

# The instructions from a function's label to its end, without directives, labels and comments.
function(instructions_of name variable)
    string(REGEX MATCH "\n_?${name}:.*" rest "${assembly}")
    string(REPLACE ".seh_endproc" ".cfi_endproc" rest "${rest}")  # as Windows has it
    string(FIND "${rest}" ".cfi_endproc" end)
    string(SUBSTRING "${rest}" 0 ${end} body)
    string(REGEX REPLACE "[ \t]+(# |; |// )[^\n]*" "" body "${body}")
    string(REGEX MATCHALL "\n\t[a-z][^\n]*" instructions "${body}")
    if(NOT instructions MATCHES "consume")
        message(FATAL_ERROR "${name} is not in the assembly, or does not call consume:\n${body}")
    endif()
    if(CALLS_ONLY)
        list(FILTER instructions INCLUDE REGEX "^\n\t(call[lq]?|jmp[lq]?|bl?)[ \t]")
        list(TRANSFORM instructions REPLACE "^\n\t[a-z]+[ \t]+" "\n")
    endif()
    set(${variable} "${instructions}" PARENT_SCOPE)
endfunction()

instructions_of(direct_calls direct)
instructions_of(sender_pipeline pipeline)
if(NOT direct OR NOT pipeline STREQUAL direct)
    message(FATAL_ERROR "The pipeline compiles to:${pipeline}\nbut the direct calls to:${direct}")
endif()
