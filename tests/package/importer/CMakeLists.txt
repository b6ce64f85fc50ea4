cmake_minimum_required(VERSION 3.28)
project(importer LANGUAGES CXX)

if(METHOD STREQUAL "module_git_url")
    set(EX_BUILD_MODULE ON)
    include(FetchContent)
    FetchContent_Declare(ex GIT_REPOSITORY ${LIBRARY_URL} GIT_TAG main)
    FetchContent_MakeAvailable(ex)
else()
    find_package(ex 0.2 REQUIRED COMPONENTS module)
endif()

add_executable(importer main.cpp includer.cpp)
target_link_libraries(importer PRIVATE ex::module)

add_custom_target(run COMMAND importer)
