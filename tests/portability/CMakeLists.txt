# Programs that need more than one file, one build or one run.

# The umbrella in two translation units of a program, and in a shared library that hides its symbols.
if(NOT EX_STATIC_PROGRAMS)
    add_library(portability_library SHARED library.cpp)
    target_link_libraries(portability_library PRIVATE ex_checks)
    ex_add_program(portability_linking linking.cpp second_unit.cpp)
    target_link_libraries(portability_linking PRIVATE portability_library)
    set_target_properties(portability_library portability_linking PROPERTIES
        CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
    # Each Windows DLL has its own copy of the library's process-wide state.
    if(NOT WIN32)
        ex_add_test(portability.linking portability portability_linking)
    endif()
endif()

# g++ warns falsely about a coroutine's operator new, and differently at each level of optimisation.
if(NOT MSVC)
    foreach(level IN ITEMS 0 2)
        ex_add_program(portability_warnings_O${level} warnings.cpp)
        target_compile_options(portability_warnings_O${level} PRIVATE -O${level} -Werror)
        ex_add_test(portability.warnings_O${level} portability portability_warnings_O${level})
    endforeach()

    # It also warns falsely at -Os about a function's result, and at -O3 about some uses of std::string.
    if(EX_HAS_STD_STOP_TOKEN)
        ex_add_program(portability_warnings_Os ${PROJECT_SOURCE_DIR}/examples/06_sync_wait.cpp)
        target_compile_options(portability_warnings_Os PRIVATE -Os -Werror)
    endif()
    ex_add_program(portability_warnings_O3 ${PROJECT_SOURCE_DIR}/examples/find_the_hang.cpp)
    target_compile_options(portability_warnings_O3 PRIVATE -O3 -Werror)
endif()

# standalone/ has it without optimisation.
if(NOT MSVC)
    ex_add_program(portability_flat_stack_O2 ../standalone/flat_stack.cpp)
    target_compile_options(portability_flat_stack_O2 PRIVATE -O2)
    set_target_properties(portability_flat_stack_O2 portability_warnings_O2 portability_warnings_O3 PROPERTIES
        EXPORT_COMPILE_COMMANDS OFF)  # clang-tidy has these sources already
    ex_add_test(portability.flat_stack_O2 portability portability_flat_stack_O2)
endif()

# With Microsoft's ABI, an error that cannot be copied must not become an exception.
if(MSVC)
    ex_add_test(portability.move_only_error portability ${EX_COMPILE} /EHsc /Zs ${CMAKE_CURRENT_SOURCE_DIR}/move_only_error.cpp)
    set_tests_properties(portability.move_only_error PROPERTIES PASS_REGULAR_EXPRESSION "must be copyable")
else()
    ex_add_program(portability_move_only_error move_only_error.cpp)
    ex_add_test(portability.move_only_error portability portability_move_only_error)
endif()

# Where the standard says terminate, the program must first say why.
ex_add_program(portability_termination termination.cpp)
if(NOT EX_SANITIZE)  # a sanitizer reports these itself
    set(dangling "job_on_a_destroyed_pool=pool was destroyed" "timer_on_a_destroyed_pool=pool was destroyed"
        "job_on_a_destroyed_loop=run_loop was destroyed" "timer_on_a_destroyed_loop=run_loop was destroyed"
        "channel_of_a_scopes_body=declare it before")
endif()
foreach(case IN ITEMS ${dangling} "task_started_twice=second time"
        "open_scope=scope" "closed_scope=scope" "busy_scope=scope" "queued_loop=run_loop" "running_loop=run_loop"
        "escaping_exception=exception" "unhandled_stop=stop" "failed_way_back=scheduler"
        "failed_way_back_of_a_call=scheduler" "pool_suicide=thread_pool"
        "checked_outside_a_test=exactly one start" "threaded_test_context=single-threaded"
        "locked_mutex=mutex" "awaited_event=event" "subscribed_broadcast=broadcast" "generator_read_twice=generator"
        "throwing_start_function=start or end function" "poll_in_a_job=already running")
    string(REPLACE "=" ";" case ${case})
    list(POP_FRONT case name word)
    ex_add_test(termination.${name} portability portability_termination ${name})
    set_tests_properties(termination.${name} PROPERTIES PASS_REGULAR_EXPRESSION "^ex: [^\n]*${word}[^\n]*\nterminated")
endforeach()

# These look at the process from outside, or fork it with threads running, which the sanitizers cannot bear.
if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND NOT EX_SANITIZE)
    set(names usable_cores)
    if(NOT CMAKE_CROSSCOMPILING_EMULATOR)  # QEMU ignores a limit on memory, and fails itself in a fork with threads
        list(APPEND names no_threads fork)
    endif()
    foreach(name IN LISTS names)
        ex_add_program(portability_${name} ${name}.cpp)
        ex_add_test(portability.${name} portability portability_${name})
    endforeach()
endif()

if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND NOT EX_SANITIZE AND NOT EX_STATIC_PROGRAMS)
    # g++ by default marks symbols in a way that keeps any such library from being unloaded.
    add_library(portability_plugin MODULE plugin.cpp)
    target_link_libraries(portability_plugin PRIVATE ex_checks)
    target_compile_options(portability_plugin PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)
    ex_add_program(portability_unloading unloading.cpp)
    target_link_libraries(portability_unloading PRIVATE ${CMAKE_DL_LIBS})
    ex_add_test(portability.unloading portability portability_unloading $<TARGET_FILE:portability_plugin>)
endif()
