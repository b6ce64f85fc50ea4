// Compiled once for each flavour of Asio, and linked into one program.
#ifdef TEST_BOOST_ASIO
#include <ex/boost_asio.hpp>
#else
#include <ex/asio.hpp>
#endif

#include <chrono>
#include <typeinfo>

namespace {

const std::type_info* wait_on_a_timer() {
    ex::asio_thread io;
    return ex::sync_wait(ex::schedule_after(io.get_scheduler(), std::chrono::milliseconds(1))) ? &typeid(io)
                                                                                               : nullptr;
}

}  // namespace

const std::type_info* wait_with_boost();

#ifdef TEST_BOOST_ASIO
const std::type_info* wait_with_boost() { return wait_on_a_timer(); }
#else
int main() {
    const std::type_info* standalone = wait_on_a_timer();
    const std::type_info* boost = wait_with_boost();
    return standalone != nullptr && boost != nullptr && *standalone != *boost ? 0 : 1;
}
#endif
