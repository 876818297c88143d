#pragma once

#include <list>
#include <memory>

#include "admission/base/text.h"
#include "server/https/network_error.h"
#include "server/https/url.h"
#include "server/system/task.h"
#include "server/tls/session.h"

namespace allot {

// The way to a server.
struct Route {
  HostPort address;
  TlsPlan tls;
  std::optional<Url> proxy;
  TlsPlan proxy_tls;  // For a proxy that is itself reached by https.
};

// All of it must last until its answer has come.
struct Call {
  std::string_view method = "GET";
  std::string_view target;
  NamedValues headers;
  std::string_view body;
  bool repeatable = false;  // It may be sent again if a kept connection turns out to be closed.
  Duration timeout{};       // For all of it, connecting included.
  // For a stream, which a Gatherer may delay. `timeout` is then only for the head, and the rest has this long after it.
  std::optional<Duration> body_timeout;
  std::size_t max_body_bytes = 4 << 20;  // Of what is collected.
};

struct Reply {
  int status = 0;
  std::string body;
  std::optional<std::chrono::seconds> retry_after;
  std::string location;
};

// Takes the body of a 200 answer piece by piece, starting with an empty one. Returning false ends the call.
using BodySink = std::function<bool(std::string_view piece)>;

std::string_view reason_phrase(int status);

class ClientConnection;

// HTTP/1.1 calls for the coroutines of one thread, over connections that it keeps. A gzip body is unpacked.
class HttpClient {
 public:
  HttpClient();
  ~HttpClient();

  // Throws NetworkError if no whole answer came.
  Task<Reply> send(const Route& route, const Call& call, const BodySink* sink = nullptr);

  // Makes the calls in flight fail.
  void cancel();

 private:
  std::list<ClientConnection> idle_;
  std::list<ClientConnection> busy_;
};

}  // namespace allot
