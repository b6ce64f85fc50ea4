// The default pool counts the cores that the process may use. Linux only.
#include <ex/execution.hpp>
#include <ex/interop/blocking.hpp>

#include <sched.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>
#include <thread>

#include "support/expect.hpp"

namespace {

namespace fs = std::filesystem;
using ex::detail::cpu_quota;
using test::expect;

/// A made-up /proc and /sys/fs/cgroup. The mount point has a space in it, which mountinfo escapes.
struct machine {
    ~machine() { fs::remove_all(top); }

    void write(const std::string& name, const std::string& text) const {
        fs::create_directories((top / name).parent_path());
        std::ofstream(top / name) << text;
    }

    [[nodiscard]] std::size_t quota(const std::string& groups, const std::string& root,
                                    const std::string& type) const {
        write("cgroup", groups);
        write("mountinfo", "21 1 8:1 / / rw shared:1 - ext4 /dev/sda1 rw\n36 21 0:32 " + root + ' ' +
                               top.string() + "/c\\040groups rw,nosuid shared:9 - " + type + '\n');
        return cpu_quota::in_cores((top / "cgroup").c_str(), (top / "mountinfo").c_str());
    }

    fs::path top = fs::temp_directory_path() / ("ex_usable_cores_" + std::to_string(::getpid()));
};

void version_2() {
    const machine box;
    const std::string type = "cgroup2 cgroup2 rw";
    box.write("c groups/pod/app/cpu.max", "max 100000\n");
    expect(box.quota("0::/pod/app\n", "/", type) == cpu_quota::unlimited, "max is no limit");
    box.write("c groups/pod/cpu.max", "250000 100000\n");
    expect(box.quota("0::/pod/app\n", "/", type) == 3, "a parent's quota counts, rounded up");
    box.write("c groups/pod/app/cpu.max", "1000 100000\n");
    expect(box.quota("0::/pod/app", "/", type) == 1, "the smallest quota wins, and gives at least one core");
    box.write("c groups/cpu.max", "400000 100000\n");
    expect(box.quota("0::/\n", "/", type) == 4, "a container sees its own group as the root");
}

void version_1() {
    const machine box;
    const std::string groups = "5:cpuset:/other\n4:cpu,cpuacct:/docker/abc\n0::/\n";
    const std::string type = "cgroup cgroup rw,cpu,cpuacct";
    box.write("c groups/cpu.cfs_period_us", "100000\n");
    box.write("c groups/cpu.cfs_quota_us", "-1\n");
    expect(box.quota(groups, "/docker/abc", type) == cpu_quota::unlimited, "-1 is no limit");
    box.write("c groups/cpu.cfs_quota_us", "200000\n");
    expect(box.quota(groups, "/docker/abc", type) == 2, "a mount may show only the process's own group");
    expect(box.quota(groups, "/docker/ab", type) == cpu_quota::unlimited,
           "another group's mount does not count");
    expect(box.quota(groups, "/docker/abc", "cgroup cgroup rw,cpuset") == cpu_quota::unlimited,
           "nor does cpuset");
    expect(box.quota("rubbish\n\n", "/", type) == cpu_quota::unlimited, "rubbish is no limit");
    expect(cpu_quota::in_cores("/nowhere", "/nowhere") == cpu_quota::unlimited, "nor is a missing file");
}

int cores_of_this_thread() {
    cpu_set_t allowed;
    return ::sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 0;
}

void keep_to_one_core() {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(static_cast<std::size_t>(::sched_getcpu()), &one);
    expect(::sched_setaffinity(0, sizeof one, &one) == 0, "a thread can be confined");
}

void first_caller_is_confined() {
    const int all = cores_of_this_thread();
    std::thread([all] {
        keep_to_one_core();
        const auto on_pool = ex::schedule(ex::get_parallel_scheduler()) | ex::then(cores_of_this_thread);
        expect(
            ex::sync_wait(ex::when_all(on_pool, ex::blocking(cores_of_this_thread))) == std::tuple(all, all),
            "the process's threads have the process's cores");
        expect(cores_of_this_thread() == 1, "the caller keeps its own");
    }).join();
}

}  // namespace

int main() {
    version_2();
    version_1();
    first_caller_is_confined();

    keep_to_one_core();
    expect(ex::thread_pool{}.size() == 1, "the affinity mask counts");
}
