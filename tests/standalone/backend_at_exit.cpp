// A replaced parallel backend is still there for the destructors of the program's statics, and goes after
// them.
#include <ex/execution.hpp>

#include <cstdlib>
#include <memory>

namespace {

namespace replacement = ex::parallel_scheduler_replacement;

int jobs = 0;

struct counting_backend : replacement::parallel_scheduler_backend {
    ~counting_backend() override { std::_Exit(jobs == 1 ? 0 : 1); }

    void schedule(replacement::receiver_proxy& proxy, std::span<std::byte>) noexcept override {
        ++jobs;
        proxy.set_value();
    }
    void schedule_bulk_chunked(std::size_t, replacement::bulk_item_receiver_proxy&,
                               std::span<std::byte>) noexcept override {}
    void schedule_bulk_unchunked(std::size_t, replacement::bulk_item_receiver_proxy&,
                                 std::span<std::byte>) noexcept override {}
};

const struct last_user {
    ~last_user() { ex::sync_wait(ex::schedule(ex::get_parallel_scheduler())); }
} user;

}  // namespace

int main() {
    replacement::set_parallel_scheduler_backend(std::make_shared<counting_backend>());
    return 2;  // unless the backend's destructor says otherwise
}
