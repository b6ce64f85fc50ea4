// The contexts on which the crossing runs.
#include "laws/crossing.hpp"
#include "support/virtual_time.hpp"

namespace {
namespace places_of_laws {

using namespace laws;

std::string told(const std::optional<std::tuple<std::string>>& result) {
    return result ? std::get<0>(*result) : "stopped";
}

template <class Choose>
place on_pool(const char* name, Choose choose) {
    return {name, true, [choose] {
                auto pool = std::make_shared<ex::thread_pool>(2);
                return [pool, where = ex::any_scheduler(choose(*pool))](ex::task<std::string> story) {
                    return run_on(where, std::move(story));
                };
            }};
}

place at_priority(const char* name, ex::priority level) {
    return on_pool(name, [level](ex::thread_pool& pool) { return pool.get_scheduler(level); });
}

const listed<place> places{
    {"virtual time", false,
     [] {
         return [](ex::task<std::string> story) {
             ex::test_context context;
             return told(test::run_untraced(context, std::move(story)));
         };
     }},
    {"a loop", true,
     [] { return [](ex::task<std::string> story) { return told(ex::sync_wait(std::move(story))); }; }},
    on_pool("a pool", [](ex::thread_pool& pool) { return pool.get_scheduler(); }),
    at_priority("high priority", ex::priority::high),
    at_priority("normal priority", ex::priority::normal),
    at_priority("low priority", ex::priority::low),
    on_pool("a strand",
            [](ex::thread_pool& pool) { return ex::strand(pool.get_scheduler()).get_scheduler(); }),
};

}  // namespace places_of_laws
}  // namespace

std::string laws::run_on(const ex::any_scheduler& scheduler, ex::task<std::string> story) {
    return places_of_laws::told(ex::sync_wait(ex::starts_on(scheduler, std::move(story))));
}
