// I/O through standalone Asio: a scheduler over an Asio executor, a completion token that makes a sender of
// any asynchronous call, and async_run, which makes such a call of a sender.
//
//     ex::asio_thread io;
//     asio::ip::tcp::socket socket{io.get_executor()};
//     std::size_t size = co_await (socket.async_read_some(buffer, ex::use_sender) | ex::timeout(5s));
//
// This header is opt-in. For Boost.Asio, include <ex/boost_asio.hpp> instead. All of it is beyond the
// standard.
#pragma once

#ifdef EX_USES_BOOST_ASIO
#error "A file can include <ex/asio.hpp> or <ex/boost_asio.hpp>, but not both"
#endif

#include <ex/execution.hpp>
#include <ex/interop/asio/asio_scheduler.hpp>
#include <ex/interop/asio/asio_thread.hpp>
#include <ex/interop/asio/async_run.hpp>
#include <ex/interop/asio/use_sender.hpp>
