// Receivers and senders for checking the exercises of part two.
#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <tuple>
#include <utility>

#include "check.hpp"
#include "guarded.hpp"

namespace check {

/// What has become of an operation.
struct outcome {
    std::string text;
    std::function<void()> at_completion;
};

/// It destroys its operation as soon as that completes, as any receiver may.
struct recorder {
    template <class... Numbers>
    void set_value(Numbers... numbers) const noexcept {
        complete((std::string("value") + ... + (' ' + std::to_string(numbers))));
    }
    void set_error(const std::exception_ptr& error) const noexcept { complete(text_of(error)); }
    void set_stopped() const noexcept { complete("stopped"); }
    std::stop_token get_stop_token() const noexcept { return token; }

    void complete(std::string text) const {
        outcome& kept = *result;
        expect(kept.text.empty(), "the receiver was completed twice");
        kept.text = std::move(text);
        kept.at_completion();
    }

    outcome* result;
    std::stop_token token;
};

/// Connects a sender and starts it.
template <class Sender>
std::unique_ptr<outcome> start(Sender sender, std::stop_token token = {}) {
    auto result = std::make_unique<outcome>();
    result->at_completion = [] { fail("it completed before it was started"); };
    auto* operation = guarded([&] { return std::move(sender).connect(recorder{result.get(), token}); });
    result->at_completion = [operation] { destroy(operation); };
    operation->start();
    return result;
}

/// Runs a sender that completes inside start().
template <class Sender>
void expect_completion(Sender sender, const std::string& wanted, std::stop_token token = {}) {
    expect_result(check::start(std::move(sender), std::move(token))->text, wanted);
}

/// For a `scripted` sender that completes only when the check tells it to.
struct remote {
    void finish() {
        expect(complete != nullptr, "a child was never started");
        complete();
    }

    std::function<void()> complete;
    std::stop_token token;
};

struct scripted {
    using value_tuple = std::tuple<int>;
    enum { value, error, stopped } channel;
    int number = 0;
    remote* control = nullptr;

    template <class Receiver>
    struct operation;

    template <class Receiver>
    operation<Receiver> connect(Receiver receiver) && {
        return {*this, std::move(receiver)};
    }

    scripted later(remote& by) const { return {channel, number, &by}; }
};

template <class Receiver>
struct scripted::operation {
    void start() noexcept {
        if (plan.control == nullptr) return complete();
        expect(plan.control->complete == nullptr, "a child was started twice");
        *plan.control = {[this] { complete(); }, receiver.get_stop_token()};
    }

    void complete() noexcept {
        if (plan.channel == stopped) {
            receiver.set_stopped();
        } else if (plan.channel == error) {
            receiver.set_error(std::make_exception_ptr(plan.number));
        } else {
            receiver.set_value(+plan.number);
        }
    }

    scripted plan;
    Receiver receiver;
};

inline scripted sends(int number) { return {scripted::value, number}; }
inline scripted fails(int number) { return {scripted::error, number}; }
inline scripted stops() { return {scripted::stopped}; }

/// Sends references to two strings that belong to the check.
struct lends {
    using value_tuple = std::tuple<std::string, std::string>;

    template <class Receiver>
    struct operation {
        void start() noexcept { receiver.set_value(*first, *second); }

        std::string *first, *second;
        Receiver receiver;
    };

    template <class Receiver>
    operation<Receiver> connect(Receiver receiver) && {
        return {first, second, std::move(receiver)};
    }

    std::string *first, *second;
};

/// `wrap(child)` must show the child the receiver's own token, and leave the outcome to the child.
template <class Wrap>
void expect_stop_to_be_left_to_child(Wrap wrap, const std::string& wanted) {
    std::stop_source source;
    remote child;
    const auto result = check::start(wrap(sends(5).later(child)), source.get_token());
    expect(!child.token.stop_requested(), "the child was asked to stop, though nobody had asked");
    source.request_stop();
    expect(child.token.stop_requested(), "the stop request did not reach the child");
    expect_result(result->text, "");
    child.finish();  // with its value: a request is only a request
    expect_result(result->text, wanted);
}

}  // namespace check
