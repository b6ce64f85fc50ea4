# Built only with EX_BUILD_BENCHMARKS, and never run by CTest: ./run does both.
find_package(benchmark REQUIRED)
find_package(TBB QUIET)
find_package(OpenMP QUIET COMPONENTS CXX)

ex_add_program(benchmarks main.cpp real_work.cpp scheduling.cpp growth.cpp standard_peers.cpp)
target_link_libraries(benchmarks PRIVATE benchmark::benchmark)

if(TBB_FOUND)
    target_sources(benchmarks PRIVATE tbb_peers.cpp tbb_real_work.cpp)
    target_link_libraries(benchmarks PRIVATE TBB::tbb)
    target_compile_definitions(benchmarks PRIVATE WITH_TBB)
endif()
if(OpenMP_CXX_FOUND)
    target_sources(benchmarks PRIVATE openmp_peers.cpp)
    target_link_libraries(benchmarks PRIVATE OpenMP::OpenMP_CXX)
    target_compile_definitions(benchmarks PRIVATE WITH_OPENMP)
endif()
if(EX_ASIO_DIR)
    target_sources(benchmarks PRIVATE asio_peers.cpp)
    target_compile_definitions(benchmarks PRIVATE WITH_ASIO)
endif()
if(EX_ASIO_DIR AND UNIX AND EX_BUILD_EXAMPLES)
    ex_add_program(plain_tcp_server plain_tcp_server.cpp)
    target_sources(benchmarks PRIVATE tcp.cpp)
    target_compile_definitions(benchmarks PRIVATE WITH_TCP
        EXAMPLE_SERVER="$<TARGET_FILE:tcp_server>" PLAIN_SERVER="$<TARGET_FILE:plain_tcp_server>")
    add_dependencies(benchmarks tcp_server plain_tcp_server)
endif()

# compare_service.py builds and runs this one.
ex_add_program(service_benchmark service/service.cpp)
