# Each file is a program that passes by exiting with 0. A first line `// flags: ...` adds compiler options.

ex_glob(sources GLOB *.cpp)
foreach(source IN LISTS sources)
    cmake_path(GET source STEM name)
    file(STRINGS ${source} first_line LIMIT_COUNT 1)
    set(flags "")
    if(first_line MATCHES "^// flags: (.*)")
        if(MSVC)
            continue()  # the options are spelled for g++ and clang
        endif()
        separate_arguments(flags UNIX_COMMAND "${CMAKE_MATCH_1}")
    endif()
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
    ex_add_program(standalone_${name} ${source})
    target_compile_options(standalone_${name} PRIVATE ${flags})
    target_link_options(standalone_${name} PRIVATE ${flags})
    ex_add_test(standalone.${name} standalone standalone_${name})
endforeach()
