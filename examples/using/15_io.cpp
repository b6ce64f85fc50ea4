#include <cstdio>
#include <iostream>
#include <stdexcept>
#include <string>

#include <ex/extras.hpp>

/// Plain C++, which blocks its thread while the disk is busy.
long write_report(const std::string& text) {
    std::FILE* file = std::tmpfile();
    if (file == nullptr) throw std::runtime_error("the file cannot be made");
    const long size = std::fputs(text.c_str(), file) >= 0 ? std::ftell(file) : -1;
    if (std::fclose(file) != 0 || size < 0) throw std::runtime_error("the file cannot be written");
    return size;
}

ex::task<long> save(std::string text) {
    const auto write = [&text] { return write_report(text); };
    co_return co_await ex::blocking(write);
}

int main() {
    auto [first, second] = ex::sync_wait(ex::when_all(save("42 = 2 x 3 x 7"), save("49 = 7 x 7"))).value();
    std::cout << "wrote " << first << " and " << second << " bytes\n";
}
