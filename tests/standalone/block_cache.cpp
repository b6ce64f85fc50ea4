// The cache behind task frames and spawned work recycles, hands no block out twice, and is bounded.
#include <cassert>
#include <cstddef>
#include <cstring>
#include <thread>
#include <vector>

#include <ex/detail/block_cache.hpp>

#include "support/allocations.hpp"
#include "support/replace_new.hpp"

namespace {

using ex::detail::block_cache;

constexpr std::size_t size = 1000;

void fill(std::vector<void*>& blocks) {
    for (std::size_t index = 0; index < blocks.size(); ++index) {
        blocks[index] = block_cache::allocate(size);
        std::memset(blocks[index], 0, size);
        std::memcpy(blocks[index], &index, sizeof index);
    }
}

void empty(const std::vector<void*>& blocks) {
    for (std::size_t index = 0; index < blocks.size(); ++index) {
        assert(std::memcmp(blocks[index], &index, sizeof index) == 0);
        block_cache::deallocate(blocks[index], size);
    }
}

}  // namespace

int main() {
    std::vector<void*> few(100);
    std::vector<void*> many(20'000);
    constexpr bool recycles = !ex::detail::under_address_sanitizer && ex::detail::can_clean_up_at_thread_exit;

    fill(few);
    empty(few);
    const test::allocation_count again;
    fill(few);
    empty(few);
    const long expected = recycles ? 0 : 100;
    assert(again.made() == expected);

    // Another thread frees 20 MB. Only the depot's share outlives it, and that comes back to this thread.
    const test::allocation_count burst;
    fill(many);
    std::thread([&] { empty(many); }).join();
    assert(static_cast<long>(size) * burst.outstanding() <= 512L * 1024);

    const test::allocation_count refill;
    fill(many);
    empty(many);
    assert((refill.made() < 19'600) == recycles);
}
