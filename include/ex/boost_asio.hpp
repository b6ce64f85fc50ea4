// I/O through Boost.Asio: use_sender, async_run, asio_scheduler and asio_thread, as <ex/asio.hpp> has them
// for standalone Asio. A call's error is sent as a std::error_code.
#pragma once

#ifdef EX_ASIO_FLAVOUR
#error "A file can include <ex/asio.hpp> or <ex/boost_asio.hpp>, but not both"
#endif
#define EX_USES_BOOST_ASIO

#include <ex/execution.hpp>
#include <ex/interop/asio/asio_scheduler.hpp>
#include <ex/interop/asio/asio_thread.hpp>
#include <ex/interop/asio/async_run.hpp>
#include <ex/interop/asio/use_sender.hpp>
