# Model checking: the real headers, with Relacy's primitives in place of the standard ones (relacy_sync.hpp).

find_path(EX_RELACY_DIR relacy/relacy.hpp DOC "The directory that holds relacy/")
if(NOT EX_RELACY_DIR OR NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR CMAKE_CROSSCOMPILING)
    message(STATUS "Relacy was not found, or this is not native Linux: the model checks are left out")
    return()
endif()
if(EX_SANITIZE)
    return()  # Relacy switches stacks behind a sanitizer's back
endif()

ex_add_header_library(ex_relacy ${EX_RELACY_DIR} relacy)
ex_glob(sources GLOB *.cpp)
ex_add_program(test_model ${sources})
target_link_libraries(test_model PRIVATE ex_relacy)
target_compile_definitions(test_model PRIVATE [[EX_SYNC_HEADER="model/relacy_sync.hpp"]])
# A fortified longjmp refuses to go to another stack.
target_compile_options(test_model PRIVATE -O1 -U_FORTIFY_SOURCE)
set_target_properties(test_model PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
# Relacy's allocator inherits C++23's allocate_at_least, so libc++ would get from `new` what it gives to `free`.
if(CMAKE_CXX_FLAGS MATCHES "-stdlib=libc[+][+]")
    set_target_properties(test_model PROPERTIES CXX_STANDARD 20)
endif()
ex_add_test(model model test_model)
