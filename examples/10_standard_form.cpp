// A sender and a receiver in the form that C++26 uses: tags, completion signatures and an environment.

#include <charconv>
#include <iostream>
#include <string_view>
#include <system_error>
#include <utility>

#include <ex/execution.hpp>

template <class Receiver>
class parse_operation {
public:
    using operation_state_concept = ex::operation_state_tag;

    parse_operation(std::string_view text, Receiver receiver) : text_(text), receiver_(std::move(receiver)) {}
    parse_operation(parse_operation&&) = delete;

    void start() & noexcept {
        if (ex::get_stop_token(ex::get_env(receiver_)).stop_requested()) {
            ex::set_stopped(std::move(receiver_));
            return;
        }
        int number = 0;
        const auto [end, error] = std::from_chars(text_.data(), text_.data() + text_.size(), number);
        if (error != std::errc()) {
            ex::set_error(std::move(receiver_), error);
        } else if (end != text_.data() + text_.size()) {
            ex::set_error(std::move(receiver_), std::errc::invalid_argument);
        } else {
            ex::set_value(std::move(receiver_), number);
        }
    }

private:
    std::string_view text_;
    Receiver receiver_;
};

struct parse {
    using sender_concept = ex::sender_tag;

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        return ex::completion_signatures<ex::set_value_t(int), ex::set_error_t(std::errc),
                                         ex::set_stopped_t()>();
    }

    template <ex::receiver Receiver>
    parse_operation<Receiver> connect(Receiver receiver) const {
        return {text, std::move(receiver)};
    }

    std::string_view text;
};

struct announcer {
    using receiver_concept = ex::receiver_tag;

    void set_value(int number) && noexcept { std::cout << "value: " << number << '\n'; }
    void set_error(std::errc why) && noexcept {
        std::cout << (why == std::errc::result_out_of_range ? "error: too large\n" : "error: not a number\n");
    }
    void set_stopped() && noexcept { std::cout << "stopped\n"; }

    auto get_env() const noexcept { return ex::prop(ex::get_stop_token, token); }

    ex::inplace_stop_token token;
};

int main() {
    ex::inplace_stop_source source;
    const auto run = [&](std::string_view text) {
        auto halved = parse{text} | ex::then([](int number) noexcept { return number / 2; });
        auto operation = ex::connect(std::move(halved), announcer{source.get_token()});
        ex::start(operation);
    };
    run("128");
    run("99999999999");
    run("12 monkeys");
    source.request_stop();
    run("128");
}
