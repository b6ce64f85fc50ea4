// The columns that are beyond the standard, or that a user has written.
#include <ex/inspect.hpp>
#include <ex/kit.hpp>
#include <ex/testing.hpp>

#include <array>
#include <chrono>
#include <vector>

#include "laws/crossing.hpp"

namespace {
namespace extra_columns {

using namespace laws;
using namespace std::chrono_literals;
using around = const surroundings&;

template <class Receiver>
class own_operation : public ex::kit::operation_base<Receiver> {
    using child_receiver = ex::kit::reporting_receiver<own_operation, ex::kit::last_child_env_t<Receiver>>;

public:
    own_operation(work&& child, Receiver&& next)
        : own_operation::operation_base(std::move(next)),
          child_(ex::connect(std::move(child), child_receiver{this})) {}

    void start() & noexcept { ex::start(child_); }

    ex::kit::last_child_env_t<Receiver> env_for_child() const noexcept {
        return ex::kit::last_child_env(this->receiver);
    }

    template <class Channel, class... Args>
    void child_completed(Channel pass_on, Args&&... args) noexcept {
        pass_on(std::move(this->receiver), std::forward<Args>(args)...);
    }

private:
    ex::connect_result_t<work, child_receiver> child_;
};

struct own_tag {};

struct own_sender : ex::kit::adaptor_sender<own_sender, own_tag, ex::kit::no_data, work> {
    using adaptor_sender::connect;

    template <class Receiver>
    static own_operation<Receiver> connect(own_sender&& self, Receiver receiver) {
        return {std::move(self.child), std::move(receiver)};
    }
};

/// A copyable sender that runs `child` once, and notes its item.
struct once {
    explicit once(work given) : child(std::move(given)) {}

    auto sender() {
        return ex::just() | ex::let_value([this] { return std::move(child); }) |
               ex::then([this](int sent) { return item = sent, true; });
    }

    work child;
    int item = 0;
};

/// Runs `use(once&)`, and sends the item.
template <class Use>
work through(work child, Use use) {
    return ex::just(once(std::move(child))) |
           ex::let_value([use](once& kept) { return use(kept) | ex::then([&kept] { return kept.item; }); });
}

struct stream_of_one {
    auto next() const {
        return kept->sender() | ex::then([](bool sent) { return std::optional(sent); });
    }
    once* kept;
};

ex::trace& unread_trace() {
    static ex::trace trace(16);
    return trace;
}

constexpr ex::task_local<int> unread_local;

const listed<column> columns{
    {"any_sender", selects,
     [](work child, around) -> work {
         return ex::any_sender<ex::set_stopped_t(), ex::set_error_t(std::exception_ptr),
                               ex::set_value_t(int)>(std::move(child));
     }},
    {"a user's adaptor", selects,
     [](work child, around) -> work { return own_sender{{ex::kit::no_data{}, std::move(child)}}; }},
    {"timeout", selects, [](work child, around) -> work { return std::move(child) | ex::timeout(12h); }},
    {"stop_when", selects,
     [](work child, around) -> work { return std::move(child) | ex::stop_when(endless()); }},
    {"finally", selects,
     [](work child, around at) -> work { return std::move(child) | ex::finally(ex::schedule(at.home)); }},
    {"retry", selects,
     [](work child, around) -> work {
         return ex::retry([kept = std::move(child)]() mutable { return std::move(kept); }, {.attempts = 1});
     }},
    {"when_any", selects,
     [](work child, around) -> work { return ex::when_any(endless(), std::move(child)); }},
    {"when_any_range", selects,
     [](work child, around) -> work {
         std::array<work, 2> racers{endless(), std::move(child)};
         return ex::when_any_range(std::move(racers));
     }},
    {"task_local", selects,
     [](work child, around) -> work { return std::move(child) | unread_local.with(1); }},
    {"as_result", selects,
     [](work child, around) -> work {
         const auto unpack = [](const ex::result<int>& outcome) {
             return outcome.is_stopped() ? stop_as_value : outcome.value();
         };
         return ex::as_result(std::move(child)) | ex::then(unpack);
     }},
    {"holding", selects,
     [](work child, around) -> work {
         return ex::just(std::make_unique<ex::mutex>(), std::move(child)) |
                ex::let_value(
                    [](auto& lock, work& kept) { return std::move(kept) | ex::holding(lock->lock()); });
     }},
    {"associate", selects,
     [](work child, around) -> work {
         return ex::just(std::make_unique<ex::counting_scope>(), std::move(child)) |
                ex::let_value([](auto& scope, work& kept) {
                    return ex::associate(std::move(kept), scope->get_token()) | ex::finally(scope->join());
                });
     }},
    {"named", selects, [](work child, around) -> work { return std::move(child) | ex::named("step"); }},
    {"traced", selects,
     [](work child, around) -> work { return std::move(child) | ex::traced(unread_trace()); }},
    {"checked", selects, [](work child, around) -> work { return ex::checked(std::move(child)); }},
    // A share that loses a race keeps its result for its other copies. This has none, so let_value keeps it
    // out of the race.
    {"share", none,
     [](work child, around) -> work { return ex::share(std::move(child)) | ex::let_value(ex::just); }},
    {"with_scope", none,
     [](work child, around) -> work {
         return ex::with_scope(
             [kept = std::move(child)](ex::nursery& /*scope*/) mutable { return std::move(kept); });
     }},
    {"when_all_range", none,
     [](work child, around) -> work {
         std::vector<work> only;
         only.push_back(std::move(child));
         return ex::when_all_range(std::move(only)) |
                ex::then([](const std::vector<int>& items) { return items.at(0); });
     }},
    {"repeat", none,
     [](work child, around) {
         return through(std::move(child), [](once& kept) { return kept.sender() | ex::repeat(1); });
     }},
    {"repeat_until", none,
     [](work child, around) {
         return through(std::move(child), [](once& kept) { return kept.sender() | ex::repeat_until(); });
     }},
    {"collect", drops_at_stop,
     [](work child, around) {
         return through(std::move(child), [](once& kept) {
             return stream_of_one{&kept} | ex::take(1) | ex::collect() | ex::then([](const auto& /*all*/) {});
         });
     }},
    {"for_each", drops_at_stop,
     [](work child, around) {
         return through(std::move(child), [](once& kept) {
             return ex::for_each(std::vector{0}, 1, [&kept](int) { return kept.sender(); });
         });
     }},
};

}  // namespace extra_columns
}  // namespace
