#pragma once

#include <atomic>
#include <list>

#include "server/https/limits.h"
#include "server/https/message.h"
#include "server/https/socket.h"
#include "server/tls/identity.h"

namespace allot {

// What the connections of one server share, over all threads.
struct ServerShare {
  const HttpLimits limits;
  const TlsIdentity& identity;
  const RequestHandler handler;
  std::function<void()> close_idle;  // On every thread.
  RequestScreen screen;              // May be empty, as may the next.
  OverloadHandler on_overload;
  std::atomic<bool> draining = false;
  std::atomic<std::size_t> connections = 0;
  std::atomic<std::size_t> large_body_bytes = 0;
};

// One thread's connections, as the server sees them.
struct OpenConnection {
  Socket& socket;
  bool has_sent_request = false;
  bool awaits_request = true;
  bool awaits_answer = false;
  std::chrono::steady_clock::time_point active_at;
};
using OpenConnections = std::list<OpenConnection>;

// Reads, handles and answers one client's requests in turn. It is in `open` meanwhile, and ends if its socket is
// closed.
Task<> serve_connection(Socket socket, ServerShare& service, OpenConnections& open);

}  // namespace allot
