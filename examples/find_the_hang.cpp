// Looks at a sender before it runs, and then finds out why it never completes.
//
// With a file name as its argument, it also writes a trace there, for https://ui.perfetto.dev.
#include <ex/inspect.hpp>
#include <ex/testing.hpp>
#include <fstream>
#include <iostream>

ex::task<> produce(ex::channel<int>& numbers) {
    for (int number = 1; number <= 3; ++number) co_await numbers.send(number);
    // The fault: numbers.close() belongs here.
}

ex::task<int> add_up(ex::channel<int>& numbers) {
    int sum = 0;
    while (const std::optional<int> number = co_await numbers.next()) sum += *number;
    co_return sum;
}

int main(int argc, char** argv) {
    ex::channel<int> numbers{1};
    auto work =
        ex::when_all(produce(numbers) | ex::named("producer"), add_up(numbers) | ex::named("consumer"));
    std::cerr << ex::describe(work);  // its sizes differ from one compiler to another

    ex::trace trace;
    ex::test_context context;
    try {
        context.run(std::move(work) | ex::traced(trace));
    } catch (const ex::deadlock_error& error) {
        std::cout << error.what();
    }

    if (argc > 1) {
        std::ofstream file(argv[1]);
        trace.write_json(file);
        if (!file.flush()) {
            std::cerr << "cannot write " << argv[1] << '\n';
            return 1;
        }
    }
}
