// How many cores this process may use. In a container that can be far fewer than the machine has.
#pragma once

#include <cstddef>
#include <thread>

#ifdef __linux__
#include <sched.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#endif

namespace ex::detail {

#ifdef __linux__

/// Reads the CPU quota of the process's control group, in either version of cgroups.
class cpu_quota {
public:
    static constexpr std::size_t unlimited = ~std::size_t{0};

    /// The quota in cores, rounded up. The arguments stand for /proc/self/cgroup and /proc/self/mountinfo.
    static std::size_t in_cores(const char* groups_file, const char* mounts_file) noexcept {
        std::size_t cores = unlimited;
        // A line is "NUMBER:CONTROLLERS:PATH". Version 2 has one hierarchy, and names no controllers.
        for_each_line(groups_file, [&](char* group) {
            (void)::strsep(&group, ":");
            const char* controllers = ::strsep(&group, ":");
            if (group == nullptr || (*controllers != '\0' && !lists_cpu(controllers))) return;
            for_each_line(mounts_file,
                          [&](char* mount) { lower_by_mount(cores, mount, group, *controllers == '\0'); });
        });
        return cores;
    }

private:
    static constexpr std::size_t longest_path = 4096;

    template <class Visit>
    static void for_each_line(const char* name, Visit visit) noexcept {
        std::FILE* file = std::fopen(name, "re");
        if (file == nullptr) return;
        char* line = nullptr;
        for (std::size_t room = 0; ::getline(&line, &room, file) > 0;) {
            line[std::strcspn(line, "\n")] = '\0';
            visit(line);
        }
        std::free(line);
        (void)std::fclose(file);
    }

    static bool lists_cpu(const char* names) noexcept {
        for (const char* at = std::strstr(names, "cpu"); at != nullptr; at = std::strstr(at + 1, "cpu")) {
            if ((at == names || at[-1] == ',') && (at[3] == '\0' || at[3] == ',')) return true;
        }
        return false;
    }

    /// A mount is "ID PARENT DEVICE ROOT POINT OPTIONS... - TYPE SOURCE OPTIONS". It shows the groups under
    /// ROOT.
    static void lower_by_mount(std::size_t& cores, char* mount, const char* group, bool version_2) noexcept {
        const char* type = std::strstr(mount, version_2 ? " - cgroup2 " : " - cgroup ");
        if (type == nullptr || !(version_2 || lists_cpu(std::strrchr(type, ' ') + 1))) return;
        for (int field = 0; field < 3; ++field) (void)::strsep(&mount, " ");
        const char* root = unescaped(::strsep(&mount, " "));
        const char* point = unescaped(::strsep(&mount, " "));
        const std::size_t hidden = std::strcmp(root, "/") == 0 ? 0 : std::strlen(root);
        if (std::strncmp(group, root, hidden) != 0 || (group[hidden] != '/' && group[hidden] != '\0')) return;

        // The quota of each group above it counts too.
        char folder[longest_path];
        if (std::snprintf(folder, sizeof folder, "%s%s/", point, group + hidden) >= int{sizeof folder})
            return;
        for (char* end = std::strrchr(folder, '/'); end != nullptr && end >= folder + std::strlen(point);
             end = std::strrchr(folder, '/')) {
            *end = '\0';
            long long numbers[2] = {0, 0};  // the quota and its period; "max" and -1 mean that there is none
            read_numbers(folder, version_2 ? "cpu.max" : "cpu.cfs_quota_us", numbers, 2);
            if (!version_2) read_numbers(folder, "cpu.cfs_period_us", numbers + 1, 1);
            if (numbers[0] <= 0 || numbers[1] <= 0) continue;
            const auto allowed = static_cast<std::size_t>(1 + ((numbers[0] - 1) / numbers[1]));
            if (allowed < cores) cores = allowed;
        }
    }

    /// In mountinfo a space or a backslash is written as a backslash and three octal digits.
    static const char* unescaped(char* text) noexcept {
        if (text == nullptr) return "";
        for (char* at = std::strchr(text, '\\'); at != nullptr && std::strlen(at) > 3;
             at = std::strchr(at + 1, '\\')) {
            *at = static_cast<char>(((at[1] - '0') * 64) + ((at[2] - '0') * 8) + (at[3] - '0'));
            std::memmove(at + 1, at + 4, std::strlen(at + 4) + 1);
        }
        return text;
    }

    static void read_numbers(const char* folder, const char* name, long long* numbers, int count) noexcept {
        char path[longest_path + 32];
        if (std::snprintf(path, sizeof path, "%s/%s", folder, name) < 0) return;
        for_each_line(path, [&](char* text) {
            for (int index = 0; index < count; ++index) numbers[index] = std::strtoll(text, &text, 10);
        });
    }
};

/// Room for the 8,192 cores that Linux supports.
using core_mask = cpu_set_t[8];

/// A new thread inherits the cores that its maker may use. While this lives, those are the cores of the
/// process, which is to say of its main thread.
class process_affinity {
public:
    process_affinity() noexcept {
        core_mask wanted;
        is_changed_ = ::sched_getaffinity(0, sizeof own_, own_) == 0 &&
                      ::sched_getaffinity(::getpid(), sizeof wanted, wanted) == 0 &&
                      !CPU_EQUAL_S(sizeof own_, own_, wanted) &&
                      ::sched_setaffinity(0, sizeof wanted, wanted) == 0;
    }

    process_affinity(process_affinity&&) = delete;

    ~process_affinity() {
        if (is_changed_) (void)::sched_setaffinity(0, sizeof own_, own_);
    }

private:
    core_mask own_{};
    bool is_changed_;
};

inline std::size_t usable_cores() noexcept {
    core_mask allowed;
    const bool is_known = ::sched_getaffinity(0, sizeof allowed, allowed) == 0;
    const std::size_t cores = is_known ? static_cast<std::size_t>(CPU_COUNT_S(sizeof allowed, allowed))
                                       : std::thread::hardware_concurrency();
    const std::size_t quota = cpu_quota::in_cores("/proc/self/cgroup", "/proc/self/mountinfo");
    return cores == 0 ? 1 : cores < quota ? cores : quota;
}

#else

struct [[maybe_unused]] process_affinity {};

inline std::size_t usable_cores() noexcept {
    const unsigned cores = std::thread::hardware_concurrency();
    return cores != 0 ? cores : 1;
}

#endif

}  // namespace ex::detail
