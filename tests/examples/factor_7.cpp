#include "examples/factor_files.hpp"

int main(int count, char** arguments) {
    if (count != 3) return 2;
    std::filesystem::current_path(arguments[2]);
    driver::expect_files_to_be_read(arguments[1]);
    return driver::exit_status();
}
