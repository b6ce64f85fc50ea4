// Asio as a place, and one of its calls as a row.
#include <ex/asio.hpp>

#include <asio/steady_timer.hpp>
#include <chrono>

#include "laws/crossing.hpp"

namespace {
namespace asio_laws {

using namespace laws;
using namespace std::chrono_literals;

ex::asio_thread& elsewhere() {
    static ex::asio_thread io;
    return io;
}

struct asio_call : source {
    static work wait_for(asio::steady_timer& timer) {
        return ex::affine(timer.async_wait(ex::use_sender)) | ex::then(no_number{});
    }
    work call() override { return wait_for(soon); }
    work call_in_vain() override { return wait_for(late); }

    asio::steady_timer soon{elsewhere().get_executor(), 0s};
    asio::steady_timer late{elsewhere().get_executor(), 24h};
};

const listed<row> rows{{"use_sender", needs_threads, make<asio_call>}};

const listed<place> places{{"Asio", true, [] {
                                return
                                    [io = std::make_shared<ex::asio_thread>()](ex::task<std::string> story) {
                                        return run_on(io->get_scheduler(), std::move(story));
                                    };
                            }}};

}  // namespace asio_laws
}  // namespace
