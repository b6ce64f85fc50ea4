// with_scratch gives the function of a parallel algorithm some state of its own, such as a buffer.
//
//     ex::parallel_for(workers, rows, ex::with_scratch([] { return std::vector<double>(); },
//                                                      [](std::vector<double>& buffer, row& each) { ... }))
//
// The state is made once for each chunk. Only one thread works on a chunk, so it needs no lock.
#pragma once

#include <concepts>
#include <type_traits>
#include <utility>

#include <ex/core/errors/diagnosis.hpp>
#include <ex/detail/invoke.hpp>
#include <ex/kit/user_code.hpp>

namespace ex {

namespace why {
struct expected_a_const_function_that_makes_the_state_and_then_the_function_that_uses_it;
}  // namespace why

namespace detail {

template <class Make>
concept makes_scratch = invocable<const Make&> && std::is_object_v<invoke_result_t<const Make&>>;

template <class Make, class Function>
struct scratch_function {
    Make make;
    Function function;
};

/// The function, and its state, for the length of one chunk.
template <class Make, class Function>
struct function_with_state {
    using state = invoke_result_t<const Make&>;

    /// The result is a copy, since the next call may change what it refers to.
    template <class... Elements>
        requires invocable<const Function&, state&, Elements...>
    std::decay_t<invoke_result_t<const Function&, state&, Elements...>> operator()(Elements&&... elements) {
        return kit::invoke(function, scratch, std::forward<Elements>(elements)...);
    }

    const Function& function;
    state scratch;
};

/// What a chunk calls with each of its elements.
template <class Function>
const Function& for_chunk(const Function& function) noexcept {
    return function;  // NOLINT(bugprone-return-const-ref-from-parameter): the operation keeps it
}

template <class Make, class Function>
function_with_state<Make, Function> for_chunk(const scratch_function<Make, Function>& given) {
    return {given.function, kit::invoke(given.make)};
}

template <class Function>
using chunk_function_t = decltype(detail::for_chunk(std::declval<const Function&>()))&;

}  // namespace detail

/// `with_scratch(make, f)` stands for the function of parallel_for or find_if, or the transform of
/// transform_reduce. Each chunk calls `make()` once, and then `f(state, element)` for each of its elements.
/// Beyond the standard.
struct with_scratch_t {
    template <detail::makes_scratch Make, std::move_constructible Function>
    [[nodiscard]] detail::scratch_function<Make, Function> operator()(Make make, Function function) const {
        return {std::move(make), std::move(function)};
    }

    template <class Make, class... Rest,
              class Mistake = detail::refusal_t<
                  detail::makes_scratch<std::decay_t<Make>> && sizeof...(Rest) == 1, with_scratch_t,
                  why::expected_a_const_function_that_makes_the_state_and_then_the_function_that_uses_it,
                  Make, Rest...>>
    auto operator()(Make&& make, Rest&&... rest) const;
};
inline constexpr with_scratch_t with_scratch{};

}  // namespace ex
