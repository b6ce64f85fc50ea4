# Never built: these give clang-tidy and editors the command lines. The tests are in tests/exercises.

ex_glob(checks GLOB checks/*.cpp)
if(EX_HAS_STD_STOP_TOKEN)
    add_library(exercise_checks OBJECT EXCLUDE_FROM_ALL ${checks})
    target_include_directories(exercise_checks PRIVATE solutions)
    target_link_libraries(exercise_checks PRIVATE ex_checks)
endif()
