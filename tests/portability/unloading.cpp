// `unloading PLUGIN` loads plugin.cpp, has it use ex in each way, and unloads it. This program does not use
// ex.
#include <dlfcn.h>

#include <chrono>
#include <csignal>
#include <string>
#include <thread>

#include "support/child_process.hpp"

int main(int count, char** arguments) {
    test::expect(count == 2, "the plugin is named");
    for (const std::string name :
         {"use_own_pool", "use_default_pool", "use_timer_thread", "use_blocking", "use_interrupt_token"}) {
        const auto use_and_unload = [&] {
            void* plugin = ::dlopen(arguments[1], RTLD_NOW);
            test::expect(plugin != nullptr, "the plugin loads");
            // On a thread that ends, because a thread_local of the plugin would keep it loaded by itself.
            std::thread(reinterpret_cast<void (*)()>(::dlsym(plugin, name.c_str())))
                .join();  // NOLINT: as POSIX allows
            test::expect(::dlclose(plugin) == 0, "the plugin unloads");

            const bool is_still_there = ::dlopen(arguments[1], RTLD_NOW | RTLD_NOLOAD) != nullptr;
            test::expect(is_still_there == (name != "use_own_pool"),
                         "code stays if and only if a thread runs it");
            if (name == "use_interrupt_token") (void)std::raise(SIGINT);
            std::this_thread::sleep_for(std::chrono::milliseconds(30));
            test::expect(test::in_a_child([] {}) == 0, "no handler of fork is left dangling");
        };
        test::expect(test::in_a_child(use_and_unload) == 0, name.c_str());
    }
}
