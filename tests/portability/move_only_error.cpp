// An error that can only be moved is thrown, and destroyed once. With Microsoft's ABI this must not compile.
#include <ex/execution.hpp>

#include <memory>

namespace {

int destructions = 0;

struct count_destruction {
    void operator()(int* count) const noexcept { ++*count; }
};
using error = std::unique_ptr<int, count_destruction>;

}  // namespace

int main() {
    bool was_thrown = false;
    try {
        ex::sync_wait(ex::when_any(ex::just_error(error(&destructions)), ex::just()));
    } catch (const error& thrown) {
        was_thrown = thrown != nullptr;
    }
    return was_thrown && destructions == 1 ? 0 : 1;
}
