#include <cstddef>

#include "model/operations.hpp"

namespace {
namespace scopes_model {

using model::expect;
using model::outcome;

/// Memory for one spawned operation. It must be given back once, after every use of it.
struct one_block {
    alignas(std::max_align_t) unsigned char bytes[4096];
    model::plain frees;
};

template <class T>
struct block_allocator {
    using value_type = T;
    one_block* block;

    explicit block_allocator(one_block* source) noexcept : block(source) {}
    template <class Other>
    block_allocator(const block_allocator<Other>& other) noexcept : block(other.block) {}  // NOLINT

    T* allocate(std::size_t /*count*/) const noexcept {
        static_assert(sizeof(T) <= sizeof(block->bytes));
        return static_cast<T*>(static_cast<void*>(block->bytes));
    }
    void deallocate(T* /*object*/, std::size_t /*count*/) const noexcept {
        std::memset(block->bytes, 1, sizeof(T));
        block->frees.add(1);
    }
    bool operator==(const block_allocator&) const = default;
};

auto from(one_block& block) { return ex::prop{ex::get_allocator, block_allocator<std::byte>(&block)}; }

auto without_result(model::trigger& work) {
    const auto ignore = [](model::plain* /*payload*/) noexcept {};
    return work.wait() | ex::then(ignore) | ex::upon_error(ignore);
}

MODEL("scope: join sees all the work's effects, and may destroy the scope", 2) {
    model::doomed<ex::simple_counting_scope> scope;
    scope.emplace();
    model::trigger work[2];
    one_block blocks[2];
    for (int index : {0, 1}) ex::spawn(without_result(work[index]), scope->get_token(), from(blocks[index]));
    const model::thread first([&] { work[0].fire(outcome::value); });
    const model::thread second([&] { work[1].fire(outcome::value); });
    ex::sync_wait(scope->join());
    scope.destroy();
    expect(blocks[0].frees.get() == 1 && blocks[1].frees.get() == 1);
}

MODEL("scope: work that races two joins is either refused or waited for", 2) {
    ex::simple_counting_scope scope;
    model::plain effect;
    const model::thread worker([&] {
        if (const auto place = scope.get_token().try_associate()) effect.set(1);
    });
    const auto join = [&] {
        ex::sync_wait(scope.join());
        (void)effect.get();
    };
    const model::thread other(join);
    join();
}

MODEL("scope: work that ends while two joins merge the counts is counted once", 1) {
    ex::simple_counting_scope scope;
    std::optional early(scope.get_token().try_associate()), late(scope.get_token().try_associate());
    model::plain effects[2];
    const model::thread worker([&] {
        effects[0].set(1);
        early.reset();
        effects[1].set(1);
        late.reset();
    });
    const auto join = [&] {
        ex::sync_wait(scope.join());
        expect(effects[0].get() == 1 && effects[1].get() == 1);
    };
    const model::thread other(join);
    join();
}

MODEL("scope: a second join destroys the scope while the first is being woken", 3) {
    model::doomed<ex::simple_counting_scope> scope;
    std::optional place(scope.emplace().get_token().try_associate());
    const model::started first(scope->join(), {}, model::nothing_more);
    const model::thread worker([&] { place.reset(); });
    ex::sync_wait(scope->join());
    scope.destroy();
}

MODEL("spawn_future: completion races the consumer and its stop request", 2) {
    ex::simple_counting_scope scope;
    ex::inplace_stop_source consumer_stop;
    model::trigger work;
    one_block block;
    const bool stops = model::choose(2) == 1;
    auto result = ex::spawn_future(work.wait(), scope.get_token(), from(block));
    ex::detail::slot<model::started<decltype(result), decltype(model::nothing_more)>> consumer;
    {
        const model::thread worker([&] { work.fire(outcome::value); });
        const model::thread requester([&] {
            if (stops) consumer_stop.request_stop();
        });
        consumer.emplace(std::move(result), consumer_stop.get_token(), model::nothing_more);
    }
    ex::sync_wait(scope.join());
    expect(consumer->result() == outcome::value || (stops && consumer->result() == outcome::stopped));
    expect(block.frees.get() == 1);
}

MODEL("spawn_future: dropping it races completion and the scope's stop", 1) {
    ex::counting_scope scope;
    model::trigger work;
    one_block block;
    std::optional result(ex::spawn_future(work.wait(), scope.get_token(), from(block)));
    const model::thread worker([&] { work.fire(outcome::value); });
    const model::thread requester([&] { scope.request_stop(); });
    result.reset();
    ex::sync_wait(scope.join());
    expect(block.frees.get() == 1);
}

MODEL("scope: wait sees the work's effects, and then the scope may be joined and destroyed", 2) {
    model::doomed<ex::simple_counting_scope> scope;
    const auto token = scope.emplace().get_token();
    model::plain effects[2];
    auto first = token.try_associate(), second = token.try_associate();
    const model::thread one([&] {
        effects[0].set(1);
        first = {};
    });
    const model::thread other([&] {
        effects[1].set(1);
        second = {};
    });
    ex::sync_wait(scope->wait());
    expect(effects[0].get() == 1 && effects[1].get() == 1);
    ex::sync_wait(scope->join());
    scope.destroy();
}

MODEL("scope: its size never counts work that has ended, while the two counts are merged", 2) {
    ex::detail::scope_counter counter;
    for (int count = 0; count != 3; ++count) expect(counter.try_acquire());
    counter.release();
    {
        const model::thread merging([&] { counter.merge_counts(); });
        const model::thread ending([&] { counter.release(); });
        const std::size_t size = counter.size();
        expect(size == 1 || size == 2);
    }
    counter.release();
    ex::kit::job joiner(nullptr);
    expect(counter.size() == 0 && counter.join(joiner));
}

}  // namespace scopes_model
}  // namespace
