# Copies consumer/ out of the tree, and builds and runs it with the library taken by METHOD.

cmake_minimum_required(VERSION 3.21)

set(temporary $ENV{TMPDIR} $ENV{TEMP} /tmp)
list(GET temporary 0 temporary)
file(TO_CMAKE_PATH ${temporary} temporary)
string(RANDOM suffix)
set(work ${temporary}/ex-${METHOD}-${suffix})

function(run)
    execute_process(COMMAND ${ARGN} RESULT_VARIABLE failed)
    if(failed)
        file(REMOVE_RECURSE ${work})
        message(FATAL_ERROR "Failed: ${ARGN}")
    endif()
endfunction()

set(configure ${CMAKE_COMMAND} -G ${GENERATOR} -DCMAKE_CXX_COMPILER=${COMPILER} -DCMAKE_CXX_FLAGS=${FLAGS})
file(COPY ${CMAKE_CURRENT_LIST_DIR}/consumer DESTINATION ${work})

if(METHOD STREQUAL "find_package")
    run(${configure} -S ${ROOT} -B ${work}/library -DEX_BUILD_TESTS=OFF -DEX_BUILD_EXAMPLES=OFF)
    run(${CMAKE_COMMAND} --install ${work}/library --prefix ${work}/staged)
    file(RENAME ${work}/staged ${work}/installed)  # packagers move an installed tree
    set(library -DCMAKE_PREFIX_PATH=${work}/installed)
else()
    set(library -DLIBRARY_DIR=${ROOT})
endif()

run(${configure} -S ${work}/consumer -B ${work}/build -DMETHOD=${METHOD} ${library})
run(${CMAKE_COMMAND} --build ${work}/build --config Debug --target run)
file(REMOVE_RECURSE ${work})
