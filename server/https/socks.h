#pragma once

#include "server/https/socket.h"
#include "server/https/url.h"

namespace allot {

// Has the SOCKS5 proxy at the other end of `socket` connect to `server`, which it resolves itself. Throws NetworkError
// if it will not.
Task<> connect_through_socks(Socket& socket, const Url& proxy, const HostPort& server);

}  // namespace allot
