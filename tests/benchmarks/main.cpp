// benchmarks [--threads=N] [Google Benchmark's options]
#include <charconv>
#include <iostream>
#include <string>
#include <string_view>

#include "workloads.hpp"

namespace {

bool read_thread_count(std::string_view argument) {
    constexpr std::string_view option = "--threads=";
    if (!argument.starts_with(option)) return false;
    const char* end = argument.data() + argument.size();
    const auto parsed = std::from_chars(argument.data() + option.size(), end, bench::threads);
    return parsed.ec == std::errc() && parsed.ptr == end && bench::threads >= 1 && bench::threads <= 1024;
}

}  // namespace

int main(int argc, char** argv) {
    benchmark::Initialize(&argc, argv);
    for (int index = 1; index < argc; ++index) {
        if (!read_thread_count(argv[index])) {
            std::cerr << "cannot use " << argv[index]
                      << ": expected --threads=N with N from 1 to 1024, or see --help\n";
            return 2;
        }
    }
    benchmark::AddCustomContext("threads", std::to_string(bench::threads));

    bench::add_real_work();
    bench::add_scheduling();
    bench::add_growth();
    bench::add_standard_peers();
#ifdef WITH_TBB
    bench::add_tbb_peers();
    bench::add_tbb_real_work();
#endif
#ifdef WITH_OPENMP
    bench::add_openmp_peers();
#endif
#ifdef WITH_ASIO
    bench::add_asio_peers();
#endif
#ifdef WITH_TCP
    bench::add_tcp();
#endif
    benchmark::RunSpecifiedBenchmarks();
    benchmark::Shutdown();
}
