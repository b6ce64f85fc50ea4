# <ex/cuda.hpp> on the simulator, with any compiler. Then the library under nvcc, if that is here.

set(example ${PROJECT_SOURCE_DIR}/examples/cuda/heat_diffusion)
set_source_files_properties(device.cu ${example}.cu PROPERTIES LANGUAGE CXX)
ex_add_program(test_simulated_gpu device.cu)
ex_add_test(simulated_gpu area test_simulated_gpu)
ex_add_program(test_simulated_system simulated.cpp)
ex_add_test(simulated_system area test_simulated_system)
ex_add_program(simulated_heat_diffusion ${example}.cu)
foreach(program IN ITEMS test_simulated_gpu test_simulated_system simulated_heat_diffusion)
    target_precompile_headers(${program} REUSE_FROM ex_library_headers)
endforeach()
ex_add_test(simulated_gpu.example example ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:simulated_heat_diffusion>
    -DEMULATOR=${CMAKE_CROSSCOMPILING_EMULATOR} -DEXPECTED=${example}.expected
    -P ${PROJECT_SOURCE_DIR}/tests/cmake/expect_output.cmake)

find_program(EX_NVCC nvcc PATHS /usr/local/cuda/bin)
if(NOT EX_NVCC OR NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU" OR CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 16
        OR CMAKE_CROSSCOMPILING OR EX_SANITIZE)
    message(STATUS "The nvcc tests are left out: they need nvcc, a g++ that nvcc supports, and no sanitizer")
    return()
endif()

# nvcc is called directly, so that the project does not depend on CMake's support for CUDA.
set(nvcc ${EX_NVCC} -std=c++20 -ccbin ${CMAKE_CXX_COMPILER} -Werror all-warnings -Xcompiler -Wall,-Wextra,-Werror
    -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/tests)

# ex_add_nvcc_program(NAME SOURCE OPTION...)
function(ex_add_nvcc_program name source)
    ex_glob(headers GLOB_RECURSE parts.hpp ${PROJECT_SOURCE_DIR}/include/ex/*.hpp ${PROJECT_SOURCE_DIR}/examples/cuda/*.hpp)
    add_custom_command(OUTPUT nvcc_${name} DEPENDS ${source} ${headers} VERBATIM
        COMMAND ${nvcc} ${ARGN} ${source} -o nvcc_${name})
    add_custom_target(test_nvcc_${name} ALL DEPENDS nvcc_${name})
endfunction()

ex_add_nvcc_program(host_code ${CMAKE_CURRENT_SOURCE_DIR}/host_code.cu)
ex_add_nvcc_program(device ${CMAKE_CURRENT_SOURCE_DIR}/device.cu --extended-lambda)
ex_add_nvcc_program(example ${example}.cu --extended-lambda)
if(EX_BUILD_BENCHMARKS)
    ex_add_nvcc_program(benchmark ${PROJECT_SOURCE_DIR}/tests/benchmarks/gpu_heat.cu --extended-lambda)
endif()

foreach(name IN ITEMS host_code device example)
    ex_add_test(nvcc.${name} nvcc ${CMAKE_CURRENT_BINARY_DIR}/nvcc_${name})
    set_tests_properties(nvcc.${name} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()

ex_add_test(nvcc.no_device nvcc ${CMAKE_CURRENT_BINARY_DIR}/nvcc_example)
set_tests_properties(nvcc.no_device PROPERTIES ENVIRONMENT CUDA_VISIBLE_DEVICES=-1
    PASS_REGULAR_EXPRESSION "43 degrees\nThe GPU was skipped: ex::cuda_context found no GPU, or no driver for one: [A-Za-z]")

ex_add_test(nvcc.device_lambda_on_host nvcc ${nvcc} --extended-lambda -ptx ${CMAKE_CURRENT_SOURCE_DIR}/device_lambda_on_host.cu)
set_tests_properties(nvcc.device_lambda_on_host PROPERTIES PASS_REGULAR_EXPRESSION "error: [^\n]*would be called on the host")
