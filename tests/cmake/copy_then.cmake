# Does what then.hpp invites its reader to do: copies the file, and changes its namespace and nothing else.
# Tests include the result as "copied/then.hpp".

set(original ${PROJECT_SOURCE_DIR}/include/ex/algorithms/then.hpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${original})
file(READ ${original} text)
string(REPLACE "namespace ex" "namespace copied" text "${text}")

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(CONFIGURE OUTPUT ${generated}/copied/then.hpp CONTENT "@text@" @ONLY)
target_include_directories(ex_checks INTERFACE ${generated})
list(APPEND EX_COMPILE -I${generated})
