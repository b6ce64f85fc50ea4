// `sync_wait` joins the two worlds: it starts a sender, and blocks until the result is in.

#include <condition_variable>
#include <exception>
#include <iostream>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <stop_token>
#include <utility>

#include <ex/execution.hpp>

namespace mine {

template <class Tuple>
struct mailbox {
    void close() noexcept {
        const std::lock_guard lock(mutex);
        closed = true;
        changed.notify_one();  // before the unlock, after which this object may be gone
    }

    void wait() {
        std::unique_lock lock(mutex);
        changed.wait(lock, [this] { return closed; });
    }

    std::optional<Tuple> values;
    std::exception_ptr error;
    std::mutex mutex;
    std::condition_variable changed;
    bool closed = false;
};

template <class Tuple>
struct mailbox_receiver {
    template <class... Values>
    void set_value(Values&&... values) noexcept {
        try {
            box->values.emplace(std::forward<Values>(values)...);
        } catch (...) {
            box->error = std::current_exception();  // a copy can throw
        }
        box->close();
    }

    void set_error(std::exception_ptr error) noexcept {
        box->error = error ? std::move(error) : std::make_exception_ptr(std::bad_exception());
        box->close();
    }

    void set_stopped() noexcept { box->close(); }
    std::stop_token get_stop_token() const noexcept { return token; }

    mailbox<Tuple>* box;
    std::stop_token token;
};

template <class Sender, class Tuple = typename Sender::value_tuple>
std::optional<Tuple> sync_wait(Sender sender, std::stop_token token = {}) {
    mailbox<Tuple> box;
    auto operation = std::move(sender).connect(mailbox_receiver<Tuple>{&box, std::move(token)});
    operation.start();
    box.wait();
    if (box.error) std::rethrow_exception(box.error);
    return std::move(box.values);
}

}  // namespace mine

int main() {
    ex::thread_pool pool{1};
    const auto divide = [&](int cake, int guests) {
        return ex::schedule(pool.get_scheduler()) | ex::then([=] {
                   if (guests == 0) throw std::domain_error("nobody came");
                   return cake / guests;
               });
    };

    auto [share] = mine::sync_wait(divide(12, 4)).value();
    std::cout << "value: " << share << '\n';

    try {
        mine::sync_wait(divide(12, 0));
    } catch (const std::domain_error& error) {
        std::cout << "error: " << error.what() << '\n';
    }

    std::stop_source called_off;
    called_off.request_stop();
    if (!mine::sync_wait(divide(12, 4), called_off.get_token())) std::cout << "stopped\n";
}
