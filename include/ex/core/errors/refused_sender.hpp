// What an algorithm makes in place of a stream or a sender when its arguments do not fit together.
#pragma once

#include <ex/core/errors/mistake.hpp>
#include <ex/core/sender.hpp>

namespace ex::detail {

/// Its signatures are the mistake, which the algorithm's call operator then reports. None is ever made.
template <class Mistake>
struct refused_sender {
    using sender_concept = sender_tag;

    template <class Self, class... Env>
    static consteval Mistake get_completion_signatures() {
        return {};
    }
};

}  // namespace ex::detail
