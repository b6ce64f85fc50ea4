// The tests of this folder are built again in ../boost_asio. This gives them the same names in both.
#pragma once

#ifdef TEST_BOOST_ASIO
#include <ex/boost_asio.hpp>
namespace asio = boost::asio;
#else
#include <ex/asio.hpp>
#endif

// clang-format off
#include EX_ASIO_HEADER(co_spawn.hpp)
#include EX_ASIO_HEADER(experimental/channel.hpp)
#include EX_ASIO_HEADER(io_context_strand.hpp)
#include EX_ASIO_HEADER(ip/tcp.hpp)
#include EX_ASIO_HEADER(read.hpp)
#include EX_ASIO_HEADER(read_until.hpp)
#include EX_ASIO_HEADER(steady_timer.hpp)
#include EX_ASIO_HEADER(strand.hpp)
#include EX_ASIO_HEADER(streambuf.hpp)
#include EX_ASIO_HEADER(thread_pool.hpp)
#include EX_ASIO_HEADER(use_awaitable.hpp)
#include EX_ASIO_HEADER(use_future.hpp)
#include EX_ASIO_HEADER(write.hpp)

// Asio 1.22 does not find the coroutines of a newer clang.
#if defined(ASIO_HAS_CO_AWAIT) || defined(BOOST_ASIO_HAS_CO_AWAIT)
#define TEST_ASIO_COROUTINES
#include EX_ASIO_HEADER(experimental/awaitable_operators.hpp)
#endif
// clang-format on

using ex::detail::asio_error_code;
using ex::detail::asio_system_error;
