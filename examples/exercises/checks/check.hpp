// What the checks of the exercises share.
#pragma once

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <mutex>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <thread>
#include <tuple>
#include <utility>

namespace check {

/// Names the rule that the next lines check, so that a hang or a crash shows which it was.
inline void rule(const char* text) { (void)std::fprintf(stderr, "checking: %s\n", text); }

inline void expect(bool holds, const std::string& complaint) {
    if (holds) return;
    (void)std::fprintf(stderr, "wrong: %s\n", complaint.c_str());
    std::_Exit(1);
}

/// The completions that a receiver has had, as text.
class diary {
public:
    void write(const std::string& entry) {
        const std::lock_guard lock(mutex_);
        text_ += text_.empty() ? entry : ", " + entry;
    }

    void expect(const std::string& wanted) {
        const std::lock_guard lock(mutex_);
        check::expect(text_ == wanted,
                      "the receiver should have got [" + wanted + "], and got [" + text_ + "]");
    }

private:
    std::mutex mutex_;
    std::string text_;
};

struct recorder {
    template <class... Numbers>
    void set_value(Numbers... numbers) noexcept {
        log->write((std::string("value") + ... + (' ' + std::to_string(numbers))));
    }

    void set_error(std::exception_ptr error) noexcept {
        expect(error != nullptr, "set_error was given a null exception_ptr");
        std::string what;
        try {
            std::rethrow_exception(error);
        } catch (const std::exception& thrown) {
            what = thrown.what();
        }
        log->write("error " + what);
    }

    void set_stopped() noexcept { log->write("stopped"); }
    std::stop_token get_stop_token() const noexcept { return token; }

    diary* log;
    std::stop_token token = {};
};

/// How a `scripted` sender ends.
struct ending {
    enum { value, error, stopped } channel;
    int number = 0;
};

/// Ends as it is told to, or as stopped if its receiver asks. With a `gate` it does so on a thread of its
/// own, once the gate is open.
struct scripted {
    using value_tuple = std::tuple<int>;

    template <class Receiver>
    struct operation {
        void start() noexcept {
            if (gate == nullptr) {
                complete();
                return;
            }
            thread = std::jthread([this] {
                while (!gate->load(std::memory_order_relaxed)) std::this_thread::yield();
                complete();
            });
        }

        void complete() noexcept {
            if (how.channel == ending::stopped || receiver.get_stop_token().stop_requested()) {
                receiver.set_stopped();
            } else if (how.channel == ending::error) {
                std::exception_ptr error =
                    std::make_exception_ptr(std::runtime_error(std::to_string(how.number)));
                receiver.set_error(std::move(error));
            } else {
                receiver.set_value(std::move(how.number));
            }
        }

        ending how;
        const std::atomic<bool>* gate;
        Receiver receiver;
        std::jthread thread = {};
    };

    template <class Receiver>
    operation<Receiver> connect(Receiver receiver) && {
        return {how, gate, std::move(receiver)};
    }

    ending how;
    const std::atomic<bool>* gate = nullptr;
};

inline scripted sends(int number) { return {{ending::value, number}}; }
inline scripted fails(int number) { return {{ending::error, number}}; }
inline scripted stops() { return {{ending::stopped}}; }

inline std::stop_token stopped_token() {
    std::stop_source source;
    source.request_stop();
    return source.get_token();
}

/// Runs a sender that completes inside start().
template <class Sender>
void expect_completion(Sender sender, const std::string& wanted, std::stop_token token = {}) {
    diary log;
    auto operation = std::move(sender).connect(recorder{&log, std::move(token)});
    log.expect("");
    operation.start();
    log.expect(wanted);
}

}  // namespace check
