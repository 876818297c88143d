#pragma once

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl/context.hpp>
#include <functional>
#include <vector>

#include "server/https/host_port.h"
#include "server/system/task.h"
#include "server/tls/session.h"

namespace allot {

using Socket = asio::basic_stream_socket<asio::ip::tcp, Executor>;

using Endpoints = std::vector<asio::ip::tcp::endpoint>;

// Asks the system's resolver, and blocks until that answers. Throws NetworkError.
Endpoints look_up_name(const HostPort& server);

// An address takes no lookup, and an empty host means every address. A lookup cannot be cancelled, so it gets a thread
// of its own, and is left behind once `gives_up` returns true. The result is then empty. Throws NetworkError.
using LookUp = Endpoints (*)(const HostPort&);
Task<Endpoints> resolve(const HostPort& server, const std::function<bool()>* gives_up = nullptr,
                        LookUp look_up = look_up_name);

// Whether the host says, in that time, that nothing listens on the port. Throws NetworkError.
Task<bool> refuses_connections(const HostPort& server, Duration timeout);

// Sends without delay, and notices within half a minute that the other host has vanished.
void tune(Socket& socket);

// For making a stream. Its session keeps the settings alive.
asio::ssl::context as_asio_context(const TlsSettings& settings);

// One short line. `session` may be null.
std::string describe(const boost::system::error_code& error, const SSL* session);

}  // namespace allot
