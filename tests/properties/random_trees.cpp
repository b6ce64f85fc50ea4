// Random trees of algorithms, run in simulated time and compared with a model of what each one does.
#include "support/support.hpp"

#include <ex/extras.hpp>

#include <algorithm>
#include <cstdint>
#include <deque>
#include <functional>
#include <limits>
#include <memory>
#include <random>
#include <string>

namespace {
namespace random_trees_test {

using test::channel;
using ticks = std::uint64_t;
constexpr ticks never = std::numeric_limits<ticks>::max();

// Ordered by their number of children.
enum class kind {
    leaf,
    timed_leaf,
    then,
    throwing_then,
    upon_error,
    upon_stopped,
    starts_on,
    continues_on,
    unstoppable,
    stopped_as_error,
    stopped_as_optional,
    bulk,
    associate,
    spawn_future,
    strand,
    share,
    generator,
    locked,
    let_value,
    let_error,
    let_stopped,
    when_all,
    when_all_with_variant,
    task,
};

/// A timed leaf, or the hop of a node that has one, takes `delay()`. The delays are distinct powers of two
/// and the outer stop comes at an odd time, so two events coincide only if one causes the other.
struct node {
    kind what = kind::leaf;
    int id = 0;
    node *left = nullptr, *right = nullptr;
    test::script plan;
    ex::mutex lock;
    int rank = 0;
    ticks due = never;

    ticks delay() const { return ticks{2} << rank; }
    std::uint64_t bit() const { return std::uint64_t{1} << id; }
};

// The model.

struct outcome {
    channel how;
    int value;             // of a value
    std::uint64_t errors;  // of an error: the nodes that it may come from, several only on a tie
    ticks end;
    std::uint64_t started;  // the leaves and hops that were started
};

outcome wait_for(const node& n, ticks start, ticks stop) {
    if (n.plan.heeds_stop && stop < start + n.delay())
        return {channel::stopped, 0, 0, std::max(start, stop), n.bit()};
    return {n.plan.how, n.id, n.bit(), start + n.delay(), n.bit()};
}

outcome model(const node& n, ticks start, ticks stop);

outcome model_when_all(const node& n, ticks start, ticks stop) {
    outcome a = model(*n.left, start, stop), b = model(*n.right, start, stop);
    const auto fails_at = [](const outcome& child) {
        return child.how == channel::value ? never : child.end;
    };
    if (fails_at(a) <= fails_at(b)) {
        b = model(*n.right, start, std::min(stop, fails_at(a)));
    } else {
        a = model(*n.left, start, std::min(stop, fails_at(b)));
    }
    outcome all{channel::value, a.value * 3 + b.value, 0, std::max(a.end, b.end), a.started | b.started};
    if (a.how == channel::stopped || b.how == channel::stopped) all.how = channel::stopped;
    if (a.how == channel::error && (b.how != channel::error || a.end <= b.end)) all.errors |= a.errors;
    if (b.how == channel::error && (a.how != channel::error || b.end <= a.end)) all.errors |= b.errors;
    if (all.errors != 0) all.how = channel::error;
    return all;
}

outcome model(const node& n, ticks start, ticks stop) {
    const auto followed_by = [](const outcome& first, outcome next) {
        next.started |= first.started;
        return next;
    };
    switch (n.what) {
        case kind::leaf: return {n.plan.how, n.id, n.bit(), start, n.bit()};
        case kind::timed_leaf: return wait_for(n, start, stop);
        case kind::share:
        case kind::generator:
        case kind::unstoppable: return model(*n.left, start, never);
        case kind::when_all:
        case kind::when_all_with_variant: return model_when_all(n, start, stop);
        case kind::strand:
        case kind::starts_on: {
            const outcome hop = wait_for(n, start, stop);
            return hop.how == channel::value ? followed_by(hop, model(*n.left, hop.end, stop)) : hop;
        }
        default: break;
    }

    outcome child = model(*n.left, start, stop);
    const auto on = [&](channel handled, channel becomes, int value) {
        return child.how == handled ? outcome{becomes, value, n.bit(), child.end, child.started} : child;
    };
    const auto go_on = [&](channel handled) {
        return child.how == handled ? followed_by(child, model(*n.right, child.end, stop)) : child;
    };
    switch (n.what) {
        case kind::then: return on(channel::value, channel::value, child.value + 1);
        case kind::throwing_then: return on(channel::value, channel::error, 0);
        case kind::upon_error: return on(channel::error, channel::value, n.id);
        case kind::upon_stopped:
        case kind::stopped_as_optional: return on(channel::stopped, channel::value, n.id);
        case kind::stopped_as_error: return on(channel::stopped, channel::error, 0);
        case kind::bulk: return on(channel::value, channel::value, child.value + 0 + 1 + 2);
        case kind::let_value:
        case kind::task: return go_on(channel::value);
        case kind::let_error: return go_on(channel::error);
        case kind::let_stopped: return go_on(channel::stopped);
        case kind::continues_on: {
            const outcome hop = wait_for(n, child.end, stop);
            if (hop.how != channel::value) return followed_by(child, hop);
            child.end = hop.end;
            return followed_by(hop, child);
        }
        case kind::spawn_future:
            return std::max(start, stop) < child.end
                       ? outcome{channel::stopped, 0, 0, std::max(start, stop), child.started}
                       : child;
        default: return child;
    }
}

// The real thing. Each node hides its type behind `tree`, so that shapes can be chosen at run time.

struct context {
    ex::counting_scope scope;
};

using signatures = ex::completion_signatures<ex::set_value_t(int), ex::set_error_t(int), ex::set_stopped_t()>;

struct sink {
    virtual void complete(channel how, int value) noexcept = 0;
    ex::inplace_stop_token token;

protected:
    ~sink() = default;
};

struct sink_receiver {
    using receiver_concept = ex::receiver_tag;
    using environment =
        ex::env<test::stoppable_env, ex::prop<ex::get_start_scheduler_t, ex::inline_scheduler>>;

    void set_value(int value) && noexcept { target->complete(channel::value, value); }
    void set_error(int error) && noexcept { target->complete(channel::error, error); }
    void set_error(std::exception_ptr error) && noexcept {
        int thrown = 0;
        try {
            std::rethrow_exception(std::move(error));
        } catch (int id) {
            thrown = id;
        }
        target->complete(channel::error, thrown);
    }
    void set_stopped() && noexcept { target->complete(channel::stopped, 0); }
    environment get_env() const noexcept { return {{ex::get_stop_token, target->token}, {}}; }

    sink* target;
};

struct running {
    virtual ~running() = default;
    virtual void start() noexcept = 0;
};

std::unique_ptr<running> connect_node(node& n, context& shared, sink& target);

struct tree {
    using sender_concept = ex::sender_tag;
    using completion_signatures = signatures;

    template <class Receiver>
    struct state final : sink {
        using operation_state_concept = ex::operation_state_tag;
        using outer_token = ex::stop_token_of_t<ex::env_of_t<Receiver>>;
        struct relay {
            std::shared_ptr<ex::inplace_stop_source> source;
            void operator()() const noexcept { std::shared_ptr{source}->request_stop(); }
        };

        state(const tree& sender, Receiver next)
            : top(sender.top), shared(sender.shared), receiver(std::move(next)) {}
        state(state&&) = delete;

        void start() & noexcept {
            token = source->get_token();
            listener.emplace(ex::get_stop_token(ex::get_env(receiver)), relay{source});
            inner = connect_node(*top, *shared, *this);
            inner->start();
        }

        void complete(channel how, int value) noexcept override {
            inner.reset();
            listener.reset();
            if (how == channel::value) return ex::set_value(std::move(receiver), +value);
            if (how == channel::error) return ex::set_error(std::move(receiver), +value);
            ex::set_stopped(std::move(receiver));
        }

        node* top;
        context* shared;
        Receiver receiver;
        std::shared_ptr<ex::inplace_stop_source> source = std::make_shared<ex::inplace_stop_source>();
        std::optional<ex::stop_callback_for_t<outer_token, relay>> listener;
        std::unique_ptr<running> inner;
    };

    template <class Receiver>
    state<Receiver> connect(Receiver receiver) const {
        return {*this, std::move(receiver)};
    }

    node* top;
    context* shared;
};

/// Its hop is a node's script, so it takes time and can fail or be stopped.
struct timed_scheduler {
    using scheduler_concept = ex::scheduler_tag;
    static void drop(int) noexcept {}
    auto schedule() const noexcept { return ex::then(test::play(*plan), drop); }
    static auto query(ex::get_forward_progress_guarantee_t) noexcept {
        return ex::forward_progress_guarantee::parallel;
    }
    bool operator==(const timed_scheduler&) const = default;
    test::script* plan;
};

ex::task<int> one_then_the_other(tree left, tree right) {
    co_await left;
    co_return co_await right;
}

/// A tree's own errors are numbers, so an exception from shared work says that the work was stopped.
struct stopped_error_as_stop {
    auto operator()(int error) const noexcept { return ex::just_error(error); }
    auto operator()(const std::exception_ptr& /*error*/) const noexcept { return ex::just_stopped(); }
};

ex::generator<int> just_one(tree item) { co_yield co_await item; }

std::unique_ptr<running> connect_node(node& n, context& shared, sink& target) {
    const auto connect = [&]<class Sender>(Sender sender) -> std::unique_ptr<running> {
        struct holder final : running {
            holder(Sender&& work, sink& end) : op(ex::connect(std::move(work), sink_receiver{&end})) {}
            void start() noexcept override { ex::start(op); }
            ex::connect_result_t<Sender, sink_receiver> op;
        };
        return std::make_unique<holder>(std::move(sender), target);
    };
    const tree left{n.left, &shared}, right{n.right, &shared};
    const auto own_id = [id = n.id](auto&&...) { return id; };
    const auto next = [right](auto&...) { return right; };
    const auto combine = [](int a, int b) { return a * 3 + b; };
    const auto combine_variants = [=](auto a, auto b) {
        return combine(std::get<0>(std::get<0>(a)), std::get<0>(std::get<0>(b)));
    };

    switch (n.what) {
        case kind::leaf:
        case kind::timed_leaf: return connect(test::play(n.plan));
        case kind::then: return connect(left | ex::then([](int value) { return value + 1; }));
        case kind::throwing_then: return connect(left | ex::then([id = n.id](int) -> int { throw int{id}; }));
        case kind::upon_error: return connect(left | ex::upon_error(own_id));
        case kind::upon_stopped: return connect(left | ex::upon_stopped(own_id));
        case kind::starts_on: return connect(ex::starts_on(timed_scheduler{&n.plan}, left));
        case kind::continues_on: return connect(left | ex::continues_on(timed_scheduler{&n.plan}));
        case kind::unstoppable: return connect(ex::unstoppable(left));
        case kind::stopped_as_error: return connect(left | ex::stopped_as_error(n.id));
        case kind::stopped_as_optional:
            return connect(left | ex::stopped_as_optional |
                           ex::then([id = n.id](std::optional<int> got) { return got.value_or(id); }));
        case kind::bulk:
            return connect(left | ex::bulk(ex::par, 3, [](int index, int& value) { value += index; }));
        case kind::associate: return connect(left | ex::associate(shared.scope.get_token()));
        case kind::spawn_future: return connect(ex::spawn_future(left, shared.scope.get_token()));
        case kind::strand:
            return connect(ex::starts_on(ex::strand{timed_scheduler{&n.plan}}.get_scheduler(), left));
        // These look at the token as they start, where the model cannot order events. random_calls.cpp stops
        // them.
        case kind::share: {
            const auto waiter = ex::unstoppable(ex::share(left)) | ex::let_error(stopped_error_as_stop{});
            return connect(ex::when_all(waiter, waiter) |
                           ex::then([](int one, int other) { return (one + other) / 2; }));
        }
        case kind::generator:
            return connect(ex::unstoppable(ex::collect(just_one(left))) |
                           ex::then([](const std::vector<int>& all) { return all.at(0); }));
        case kind::locked:
            return connect(ex::unstoppable(n.lock.lock()) | ex::let_value([left](auto&) { return left; }));
        case kind::let_value: return connect(left | ex::let_value(next));
        case kind::let_error: return connect(left | ex::let_error(next));
        case kind::let_stopped: return connect(left | ex::let_stopped(next));
        case kind::when_all: return connect(ex::when_all(left, right) | ex::then(combine));
        case kind::when_all_with_variant:
            return connect(ex::when_all_with_variant(left, right) | ex::then(combine_variants));
        case kind::task: return connect(one_then_the_other(left, right));
    }
    return nullptr;
}

/// At most 31 nodes. The draws use only the engine, whose output the standard fixes.
node& grow(std::deque<node>& nodes, std::mt19937& random, int depth) {
    const auto below = [&](int count) { return static_cast<int>(random() % static_cast<unsigned>(count)); };
    node& n = nodes.emplace_back();
    n.id = static_cast<int>(nodes.size());
    const int kinds = static_cast<int>(kind::task) + 1;
    n.what = depth == 0      ? (below(4) == 0 ? kind::leaf : kind::timed_leaf)
             : below(5) == 0 ? kind::when_all
                             : static_cast<kind>(below(kinds));
    n.plan.value = n.id;
    n.plan.how = below(3) != 0 ? channel::value : static_cast<channel>(1 + below(2));
    n.plan.when = n.what == kind::leaf ? test::timing::at_once : test::timing::later;
    n.plan.heeds_stop = n.what != kind::leaf && below(4) != 0;
    if (n.what >= kind::then) n.left = &grow(nodes, random, depth - 1);
    if (n.what >= kind::let_value) n.right = &grow(nodes, random, depth - 1);
    return n;
}

/// Runs events in time order until none is left. Returns when the operation completed.
ticks simulate(std::deque<node>& nodes, const test::operation& op, ex::inplace_stop_source& source,
               ticks stop) {
    ticks now = 0, completed = never;
    for (;;) {
        if (op.done()) completed = std::min(completed, now);
        node* next = nullptr;
        for (node& n : nodes) {
            if (n.plan.waiting == nullptr) continue;
            if (n.due == never) n.due = now + n.delay();
            if (next == nullptr || n.due < next->due) next = &n;
        }
        if (next == nullptr) return completed;
        if (stop < next->due) {
            now = std::exchange(stop, never);
            source.request_stop();
        } else {
            now = next->due;
            next->plan.finish();
        }
    }
}

TEST_CASE("random trees of algorithms do what the model says", "[properties]") {
    int outcomes[3] = {};
    for (unsigned seed = 0; seed < 5000; ++seed) {
        std::mt19937 random{seed};
        std::deque<node> nodes;
        node& root = grow(nodes, random, 4);
        for (std::size_t index = 0; index < nodes.size(); ++index) {
            nodes[index].rank = static_cast<int>(index);
            std::swap(nodes[index].rank, nodes[random() % (index + 1)].rank);
        }
        const ticks stop = random() % 2 == 0 ? never : (ticks{2} << (random() % (nodes.size() + 1))) - 1;
        const outcome expected = model(root, 0, stop);

        context shared;
        ex::inplace_stop_source source;
        auto op = test::start(tree{&root, &shared}, test::stop_env(source));
        const ticks end = simulate(nodes, op, source, stop);
        ex::sync_wait(shared.scope.join());

        std::uint64_t started = 0;
        bool result_is_allowed =
            op.result() ==
            (expected.how == channel::value ? "value(" + std::to_string(expected.value) + ")" : "stopped");
        if (expected.how == channel::error) result_is_allowed = false;
        for (const node& n : nodes) {
            if (n.plan.starts != 0) started |= n.bit();
            if (expected.how == channel::error && (expected.errors & n.bit()) != 0) {
                result_is_allowed = result_is_allowed || op.result() == "error(" + std::to_string(n.id) + ")";
            }
        }
        INFO("seed " << seed << ": " << op.result());
        REQUIRE(result_is_allowed);
        REQUIRE(end == expected.end);
        REQUIRE(started == expected.started);
        ++outcomes[static_cast<int>(expected.how)];
    }
    CHECK(*std::min_element(std::begin(outcomes), std::end(outcomes)) > 500);
}

}  // namespace random_trees_test
}  // namespace
