#include <two_at_once.hpp>

#include <algorithm>
#include <stdexcept>
#include <string>
#include <vector>

#include <ex/kit.hpp>

#include "check.hpp"
#include "guarded.hpp"

namespace {

using namespace check;

/// A scheduler's queue, whose jobs run only when the check says.
struct queue {
    void submit(ex::kit::job& work) noexcept {
        expect(is_open, "work was scheduled before the sender was started");
        jobs.push_back(&work);
    }

    std::vector<ex::kit::job*> jobs;
    bool is_open = false;
    bool is_running = false;
};

struct recorder {
    using receiver_concept = ex::receiver_tag;

    void set_value(int number) const noexcept { *text += "value " + std::to_string(number); }
    void set_error(const std::exception_ptr& error) const noexcept { *text += text_of(error); }
    void set_stopped() const noexcept { *text += "stopped"; }

    std::string* text;
};

/// A function that knows whether it still exists. A negative number makes it throw.
class function {
public:
    function(int number, queue& workers, int& calls)
        : number_(guarded([&] { return number; })), workers_(&workers), calls_(&calls) {}
    function(const function& other) : function(*other.number_, *other.workers_, *other.calls_) {}
    function& operator=(const function&) = delete;
    ~function() { destroy(number_); }

    int operator()() const {
        expect(workers_->is_running, "a function was called outside the scheduler");
        ++*calls_;
        return *number_ < 0 ? throw std::runtime_error("oops") : *number_;
    }

    // Memory that has been freed may still look right. These pages will not.
    static void* operator new(std::size_t size) { return reserve(size); }
    static void operator delete(void* pages, std::size_t size) { forbid(pages, size); }

private:
    int* number_;
    queue* workers_;
    int* calls_;
};

enum class order { oldest_first, newest_first };

std::string run(int left, int right, order how, std::size_t jobs_at_once = 0) {
    queue workers;
    int calls = 0;
    std::string text;
    auto work = mine::difference(ex::kit::queue_scheduler<queue>(&workers), function(left, workers, calls),
                                 function(right, workers, calls));
    auto operation = ex::connect(std::move(work), recorder{&text});
    workers.is_open = true;
    ex::start(operation);

    std::size_t most_queued = 0;
    for (workers.is_running = true; !workers.jobs.empty();) {
        if (calls == 0) most_queued = std::max(most_queued, workers.jobs.size());
        const auto next = how == order::newest_first ? workers.jobs.end() - 1 : workers.jobs.begin();
        ex::kit::job* const job = *next;
        workers.jobs.erase(next);
        job->run();
    }
    expect(most_queued >= jobs_at_once, "one function cannot begin until the other has returned");
    expect(calls <= 2, "a function was called twice");
    return text;
}

}  // namespace

int main() {
    rule("the sender keeps the functions, calls each once on the scheduler, and sends the difference");
    expect_result(run(50, 8, order::oldest_first), "value 42");

    rule("each function is a job of its own, so the two can run side by side");
    run(50, 8, order::oldest_first, 2);

    rule("it does not matter which function returns first");
    expect_result(run(50, 8, order::newest_first), "value 42");

    rule("an exception from either function is the sender's error");
    expect_result(run(-1, 8, order::oldest_first), "error oops");
    expect_result(run(50, -1, order::oldest_first), "error oops");
}
