# Uses the library from another project, in each of the three ways.

foreach(method IN ITEMS fetch_content add_subdirectory find_package)
    ex_add_test(package.${method} package ${CMAKE_COMMAND} -DMETHOD=${method} -DROOT=${PROJECT_SOURCE_DIR}
        -DGENERATOR=${CMAKE_GENERATOR} -DCOMPILER=${CMAKE_CXX_COMPILER} -DFLAGS=${CMAKE_CXX_FLAGS}
        -P ${CMAKE_CURRENT_SOURCE_DIR}/consume.cmake)
endforeach()
