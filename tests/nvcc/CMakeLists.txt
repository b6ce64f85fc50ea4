# The library in a .cu file. Nothing here needs a GPU.

find_program(EX_NVCC nvcc PATHS /usr/local/cuda/bin)
if(NOT EX_NVCC OR NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU" OR CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 16
        OR CMAKE_CROSSCOMPILING OR EX_SANITIZE)
    message(STATUS "The nvcc test is left out: it needs nvcc, a g++ that nvcc supports, and no sanitizer")
    return()
endif()

# nvcc is called directly, so that the project does not depend on CMake's support for CUDA.
ex_glob(headers GLOB_RECURSE ${PROJECT_SOURCE_DIR}/include/ex/*.hpp)
set(nvcc ${EX_NVCC} -std=c++20 -ccbin ${CMAKE_CXX_COMPILER} -Werror all-warnings -I${PROJECT_SOURCE_DIR}/include)
add_custom_command(OUTPUT nvcc_host_code DEPENDS host_code.cu ${headers} VERBATIM
    COMMAND ${nvcc} -Xcompiler -Wall,-Wextra,-Werror ${CMAKE_CURRENT_SOURCE_DIR}/host_code.cu -o nvcc_host_code)
add_custom_target(test_nvcc ALL DEPENDS nvcc_host_code)
ex_add_test(nvcc.host_code nvcc ${CMAKE_CURRENT_BINARY_DIR}/nvcc_host_code)
