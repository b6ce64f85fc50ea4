// collect reads a stream to its end, and sends a vector of the items.
//
//     std::vector<line> all = co_await (lines | ex::take(100) | ex::collect());
#pragma once

#include <utility>
#include <vector>

#include <ex/algorithms/just.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/child_env.hpp>
#include <ex/kit/intercepting_operation.hpp>
#include <ex/kit/sender_base.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/streams/for_each.hpp>

namespace ex {

struct collect_t;

namespace why {
struct expected_a_stream_or_a_range;
}  // namespace why

namespace detail {

template <class Item>
struct append_to {
    std::vector<Item>* items;

    made_t<just_t> operator()(Item&& item) const {
        items->push_back(std::move(item));
        return ex::just();
    }
};

template <class Stream, class Item>
using collecting_t = made_t<for_each_t, Stream&, int, append_to<Item>>;

template <class Stream, class... Env>
using collected_signatures_t =
    next_signatures_t<collect_t, Stream, kit::stoppable_env_t<forwarding_env_t<Env>>...>;

template <class Stream, class... Env>
auto collect_signatures() {
    using of_next = collected_signatures_t<Stream, Env...>;
    if constexpr (!is_signature_set<of_next>) {
        return of_next{};
    } else {
        using of_loop = kit::child_signatures_t<collecting_t<Stream, item_of_t<of_next>>, Env...>;
        return kit::merge_t<completion_signatures<set_value_t(std::vector<item_of_t<of_next>>)>,
                            kit::without_t<set_value_t, of_loop>>{};
    }
}

/// `Stream` is a reference if the stream is the caller's.
template <class Stream>
struct collect_data {
    Stream source;
};

template <class Stream, class Receiver>
class collect_operation : public kit::intercepting_operation<collect_operation<Stream, Receiver>, Receiver,
                                                             collect_data<Stream>, set_value_t> {
    using item = item_of_t<collected_signatures_t<Stream, env_of_t<Receiver>>>;
    using loop_receiver = typename collect_operation::intercepting_operation::child_receiver;

public:
    template <class Data>
    collect_operation(Data&& source, Receiver&& next)
        : collect_operation::intercepting_operation(std::move(next), std::forward<Data>(source)),
          loop_(ex::connect(ex::for_each(this->data.source, 1, append_to<item>{&items_}),
                            loop_receiver{this})) {}

    void start() & noexcept { ex::start(loop_); }
    void intercept() noexcept { ex::set_value(std::move(this->receiver), std::move(items_)); }

private:
    std::vector<item> items_;
    connect_result_t<collecting_t<Stream, item>, loop_receiver> loop_;
};

template <class Stream, class Tag = collect_t>
struct [[nodiscard]] collect_sender
    : kit::sender_base<collect_sender<Stream, Tag>, decltype(detail::collect_signatures<Stream>()), Tag,
                       collect_data<Stream>> {
    using collect_sender::sender_base::connect;
    static constexpr bool completes_where_started = true;

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        return decltype(detail::collect_signatures<Stream, Env...>()){};
    }

    template <class Self, class Receiver>
    static collect_operation<Stream, Receiver> connect(Self&& self, Receiver receiver) {
        return {kit::forward_like<Self>(self.data), std::move(receiver)};
    }
};

}  // namespace detail

/// `collect(source)` or `source | collect()` sends a std::vector of all the items of a stream or a range, on
/// the start scheduler. After an error or a stop, those that it has read are dropped. Beyond the standard.
struct collect_t : kit::algorithm<collect_t, why::expected_a_stream_or_a_range> {
    template <class Source>
    static detail::collect_sender<detail::stream_for_t<Source>> make_sender(Source&& source) {
        return {{detail::collect_data<detail::stream_for_t<Source>>{
            detail::as_stream(std::forward<Source>(source))}}};
    }

    static detail::stream_closure<collect_t> make_sender() noexcept { return {}; }
};
inline constexpr collect_t collect{};

}  // namespace ex
