#pragma once

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl/context.hpp>

#include "server/https/host_port.h"
#include "server/system/task.h"
#include "server/tls/session.h"

namespace allot {

using Socket = asio::basic_stream_socket<asio::ip::tcp, Executor>;

// An address takes no lookup, and so no thread. An empty host means every address. Throws NetworkError.
Task<std::vector<asio::ip::tcp::endpoint>> resolve(const HostPort& server);

// Sends without delay, and notices within half a minute that the other host has vanished.
void tune(Socket& socket);

// For making a stream. Its session keeps the settings alive.
asio::ssl::context as_asio_context(const TlsSettings& settings);

// One short line. `session` may be null.
std::string describe(const boost::system::error_code& error, const SSL* session);

}  // namespace allot
