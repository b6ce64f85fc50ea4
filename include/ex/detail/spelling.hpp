// Names of types and lines of the source, as the compiler spells them. inspect/names.hpp tidies them up.
#pragma once

#include <string_view>
#include <type_traits>

#include <ex/detail/config.hpp>

namespace ex::detail {

/// As std::source_location, but with the function's plain name. Use `here()` as a default argument.
struct source_line {
    const char* file = nullptr;
    const char* function = nullptr;
    unsigned line = 0;

    static constexpr source_line here(const char* in_file = __builtin_FILE(),
                                      const char* in_function = __builtin_FUNCTION(),
                                      unsigned at_line = __builtin_LINE()) noexcept {
        return {in_file, in_function, at_line};
    }
};

// g++ leaves out the namespace of a template if it is this function's own.
namespace spelling {

template <class Spelled>
constexpr const char* spelled() noexcept {
    return EX_FUNCTION_SIGNATURE;
}

template <template <class...> class Spelled>
constexpr const char* spelled() noexcept {
    return EX_FUNCTION_SIGNATURE;
}

}  // namespace spelling

using spelling::spelled;

/// The type in what spelled() returned.
constexpr std::string_view type_within(std::string_view signature) {
    constexpr std::string_view gnu = "Spelled = ";      // ... spelled() [with Spelled = int]
    constexpr std::string_view microsoft = "spelled<";  // ... spelled<class name>(void) noexcept
    const bool is_gnu = signature.ends_with(']');
    signature.remove_suffix(signature.size() - signature.rfind(is_gnu ? ']' : '>'));
    signature.remove_prefix(is_gnu ? signature.find(gnu) + gnu.size()
                                   : signature.find(microsoft) + microsoft.size());
    if (signature.starts_with("class ")) signature.remove_prefix(std::string_view("class ").size());
    return signature;
}

// A sender's full type can run to pages, so only the name of its template goes into the program.
template <class Sender>
struct short_spelling {
    static constexpr const char* get() noexcept { return detail::spelled<Sender>(); }
};
template <template <class...> class Template, class... Arguments>
struct short_spelling<Template<Arguments...>> {
    static constexpr const char* get() noexcept { return detail::spelled<Template>(); }
};

/// The name of a sender's algorithm, if it has a `tag` member, and otherwise of its type.
template <class Sender>
constexpr const char* spelling_of() noexcept {
    if constexpr (requires { requires std::is_empty_v<decltype(Sender::tag)>; }) {
        return short_spelling<std::remove_cv_t<decltype(Sender::tag)>>::get();
    } else {
        return short_spelling<Sender>::get();
    }
}

}  // namespace ex::detail
