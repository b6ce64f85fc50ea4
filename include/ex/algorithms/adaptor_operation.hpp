// The operation of an adaptor that has one child for all its life. The adaptor only adds intercept().
#pragma once

#include <utility>

#include <ex/core/connect.hpp>
#include <ex/kit/intercepting_operation.hpp>

namespace ex::detail {

template <class Derived, class Child, class Receiver, class Data, class Channel, bool GoesOn = false>
class adaptor_operation : public kit::intercepting_operation<Derived, Receiver, Data, Channel, GoesOn> {
    using base = kit::intercepting_operation<Derived, Receiver, Data, Channel, GoesOn>;

public:
    template <class Source>
    adaptor_operation(Source&& source, Child&& child, Receiver&& next)
        : base(std::move(next), std::forward<Source>(source)),
          child_(ex::connect(std::forward<Child>(child),
                             typename base::child_receiver{static_cast<Derived*>(this)})) {}

    void start() & noexcept { ex::start(child_); }

private:
    connect_result_t<Child, typename base::child_receiver> child_;
};

}  // namespace ex::detail
