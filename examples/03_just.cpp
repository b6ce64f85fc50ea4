// The smallest sender: it holds some values, and sends them when it is started.

#include <iostream>
#include <memory>
#include <string>
#include <tuple>
#include <utility>

#include <ex/execution.hpp>

namespace mine {

template <class Receiver, class... Values>
class just_operation : ex::immovable {
public:
    just_operation(Receiver receiver, std::tuple<Values...> values)
        : receiver_(std::move(receiver)), values_(std::move(values)) {}

    void start() noexcept {
        const auto send = [this](Values&&... each) { receiver_.set_value(std::move(each)...); };
        std::apply(send, std::move(values_));
    }

private:
    Receiver receiver_;
    std::tuple<Values...> values_;
};

template <class... Values>
struct just_sender {
    using value_tuple = std::tuple<Values...>;

    template <class Receiver>
    just_operation<Receiver, Values...> connect(Receiver receiver) && {
        return {std::move(receiver), std::move(values)};
    }

    value_tuple values;
};

template <class... Values>
just_sender<Values...> just(Values... values) {
    return {{std::move(values)...}};
}

}  // namespace mine

int main() {
    auto [station, degrees] = ex::sync_wait(mine::just(std::string("Oslo"), -4)).value();
    std::cout << station << ": " << degrees << '\n';

    auto unboxed =
        mine::just(std::make_unique<int>(17)) | ex::then([](std::unique_ptr<int> box) { return *box; });
    auto [content] = ex::sync_wait(std::move(unboxed)).value();
    std::cout << "the box held " << content << '\n';
}
