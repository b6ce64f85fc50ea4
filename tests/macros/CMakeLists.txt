# Every header compiles after the macros of Qt, X11 and Windows.

if(MSVC)
    return()
endif()

ex_glob(headers GLOB ${PROJECT_SOURCE_DIR}/include/ex/*.hpp)
list(FILTER headers EXCLUDE REGEX "boost_asio")  # it is the same source as asio.hpp, and they exclude each other
list(TRANSFORM headers REPLACE ".*/(ex/[^/]+)$" "#include <\\1>\n")
list(JOIN headers "" includes)

# ex_add_macro_test(NAME FIRST_LINES OPTION...)
function(ex_add_macro_test name first_lines)
    file(CONFIGURE OUTPUT ${name}.cpp CONTENT "${first_lines}\n${includes}")
    ex_add_test(macros.${name} header ${EX_COMPILE} ${ARGN} -fsyntax-only ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
endfunction()

if(TARGET Qt6::Widgets)
    get_target_property(folders Qt6::Core INTERFACE_INCLUDE_DIRECTORIES)
    list(TRANSFORM folders PREPEND -isystem)
    ex_add_macro_test(qt "#include <QObject>" ${folders} -fPIC)
endif()

find_path(EX_X11_DIR X11/Xutil.h DOC "The directory that holds X11/")
if(EX_X11_DIR AND NOT CMAKE_CROSSCOMPILING)
    ex_add_macro_test(x11 "#include <X11/Xlib.h>\n#include <X11/Xutil.h>" -idirafter ${EX_X11_DIR})
else()
    message(STATUS "X11 was not found: the test of its macros is left out")
endif()

# Microsoft's <windows.h> defines these, and MinGW's does not. libstdc++ cannot bear them, so all of it comes first.
set(min_and_max [[
#if __has_include(<bits/stdc++.h>)
#include <bits/stdc++.h>
#endif
#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) > (b) ? (a) : (b))]])
list(FILTER headers EXCLUDE REGEX "asio")  # Asio itself refuses to follow <windows.h>
list(JOIN headers "" includes)
if(WIN32)
    ex_add_macro_test(windows "#include <windows.h>\n${min_and_max}")
else()
    ex_add_macro_test(min_and_max "${min_and_max}")
endif()
