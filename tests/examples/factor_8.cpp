#include "examples/factor_files.hpp"

namespace {

using namespace driver;

void what_came_before_an_error_is_answered(const std::string& program) {
    const outcome result = run_on(program, "6\n10\n15\n" + std::string(2000, '1'));
    expect(result.status == 1 && lines_of(result.out) == lines_of("6 = 2 x 3\n10 = 2 x 5\n15 = 3 x 5\n"),
           result.describe());
}

void an_interrupt_finishes_what_was_read(const std::string& program) {
    constexpr std::size_t count = 200'000;
    std::string numbers;
    for (std::size_t number = 2; number != count + 2; ++number) numbers += std::to_string(number) + '\n';
    write_file("./long.txt", numbers);

    process running({program, "long.txt"});
    expect(running.wait_for("\n"), "it begins to write");
    running.signal(SIGINT);
    const outcome result = running.finish();
    expect(result.status == 130 && contains(result.err, "interrupted"), result.err);

    std::set<std::size_t> answered;
    for (const std::string& line : lines_of(result.out)) answered.insert(std::stoul(line));
    expect(answered.size() < count && *answered.rbegin() == answered.size() + 1,
           "it stops early, with no gap");
}

}  // namespace

int main(int count, char** arguments) {
    if (count != 3) return 2;
    std::filesystem::current_path(arguments[2]);
    expect_files_to_be_read(arguments[1]);
    what_came_before_an_error_is_answered(arguments[1]);
    an_interrupt_finishes_what_was_read(arguments[1]);
    return exit_status();
}
