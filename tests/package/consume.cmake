# Copies consumer/ or importer/ out of the tree, and builds and runs it with the library taken by METHOD.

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

set(configure ${CMAKE_COMMAND} -G ${GENERATOR} -DCMAKE_CXX_COMPILER=${COMPILER} -DCMAKE_CXX_FLAGS=${FLAGS}
    -DCMAKE_TOOLCHAIN_FILE=${TOOLCHAIN})
if(METHOD MATCHES "^module")
    file(COPY ${CMAKE_CURRENT_LIST_DIR}/importer/ DESTINATION ${work}/consumer)
else()
    file(COPY ${CMAKE_CURRENT_LIST_DIR}/consumer DESTINATION ${work})
endif()

if(METHOD MATCHES "find_package|pkg_config|single_header")
    run(${configure} -S ${ROOT} -B ${work}/library -DEX_BUILD_TESTS=OFF -DEX_BUILD_EXAMPLES=OFF)
    run(${CMAKE_COMMAND} --install ${work}/library --prefix ${work}/staged)
    file(RENAME ${work}/staged ${work}/installed)  # packagers move an installed tree
    set(library -DCMAKE_PREFIX_PATH=${work}/installed)
    if(METHOD STREQUAL "single_header")
        run(${CMAKE_COMMAND} -DOUTPUT=${work}/consumer/ex.hpp "-DHEADERS=extras\;testing\;inspect\;future\;interrupt"
            -P ${work}/installed/include/ex/single_header.cmake)
    endif()
elseif(METHOD MATCHES "git_url")
    # A repository of its own, since the tests may be run from an archive.
    file(COPY ${ROOT}/CMakeLists.txt ${ROOT}/LICENSE ${ROOT}/include DESTINATION ${work}/repository)
    set(git git -C ${work}/repository -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false)
    run(${git} init --quiet --initial-branch=main)
    run(${git} add .)
    run(${git} commit --quiet --message=ex)
    set(library -DLIBRARY_URL=file://${work}/repository)
else()
    set(library -DLIBRARY_DIR=${ROOT})
endif()

run(${configure} -S ${work}/consumer -B ${work}/build -DMETHOD=${METHOD} ${library})
run(${CMAKE_COMMAND} --build ${work}/build --config Debug --target run)
file(REMOVE_RECURSE ${work})
