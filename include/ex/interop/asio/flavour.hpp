// Asio comes standalone or as a part of Boost. This file is all that knows which: the rest of the folder says
// `detail::asio`. Each flavour has an inline namespace of its own, so one program can link both.
#pragma once

#include <exception>  // first, because Asio 1.22 uses it without including it
#include <system_error>

// clang-format off
#ifdef EX_USES_BOOST_ASIO
#define EX_ASIO_FLAVOUR with_boost_asio
#define EX_ASIO_HEADER(path) <boost/asio/path>  // NOLINT(bugprone-macro-parentheses): it is no expression
#else
#define EX_ASIO_FLAVOUR with_standalone_asio
#define EX_ASIO_HEADER(path) <asio/path>  // NOLINT(bugprone-macro-parentheses): it is no expression
#endif

#pragma push_macro("emit")  // a keyword of Qt's, and a function of Asio's
#undef emit

#include EX_ASIO_HEADER(async_result.hpp)  // first, because in Asio 1.22 the next does not compile on its own
#include EX_ASIO_HEADER(any_io_executor.hpp)
#include EX_ASIO_HEADER(associated_allocator.hpp)
#include EX_ASIO_HEADER(associated_cancellation_slot.hpp)
#include EX_ASIO_HEADER(associated_executor.hpp)
#include EX_ASIO_HEADER(basic_waitable_timer.hpp)
#include EX_ASIO_HEADER(bind_executor.hpp)
#include EX_ASIO_HEADER(cancellation_signal.hpp)
#include EX_ASIO_HEADER(dispatch.hpp)
#include EX_ASIO_HEADER(error.hpp)
#include EX_ASIO_HEADER(execution.hpp)
#include EX_ASIO_HEADER(execution_context.hpp)
#include EX_ASIO_HEADER(executor.hpp)
#include EX_ASIO_HEADER(executor_work_guard.hpp)
#include EX_ASIO_HEADER(experimental/channel_error.hpp)
#include EX_ASIO_HEADER(io_context.hpp)
#include EX_ASIO_HEADER(multiple_exceptions.hpp)
#include EX_ASIO_HEADER(post.hpp)
#include EX_ASIO_HEADER(strand.hpp)
#include EX_ASIO_HEADER(system_executor.hpp)
#include EX_ASIO_HEADER(version.hpp)
// clang-format on

#ifdef EX_USES_BOOST_ASIO
#include <boost/system/system_error.hpp>
#define EX_ASIO_VERSION BOOST_ASIO_VERSION
#else
#define EX_ASIO_VERSION ASIO_VERSION
#endif

// clang-format off
#if EX_ASIO_VERSION >= 102300
#include EX_ASIO_HEADER(as_tuple.hpp)
#else
#include EX_ASIO_HEADER(experimental/as_tuple.hpp)
#endif
// clang-format on

namespace ex::detail::inline EX_ASIO_FLAVOUR {

#ifdef EX_USES_BOOST_ASIO
namespace asio = ::boost::asio;
using asio_error_code = ::boost::system::error_code;
using asio_system_error = ::boost::system::system_error;
#else
namespace asio = ::asio;
using asio_error_code = std::error_code;
using asio_system_error = std::system_error;
#endif

#if EX_ASIO_VERSION >= 102300
using asio::as_tuple_t;
#else
using asio::experimental::as_tuple_t;
#endif

inline void cancel_for_good(asio::cancellation_signal& signal) {
    signal.emit(asio::cancellation_type::terminal);
}

}  // namespace ex::detail::inline EX_ASIO_FLAVOUR

#pragma pop_macro("emit")
