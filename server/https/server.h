#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "server/https/exchange.h"
#include "server/https/limits.h"
#include "server/tls/identity.h"

namespace allot {

struct HttpsOptions {
  std::string host;        // Empty means every address.
  std::uint16_t port = 0;  // 0 picks a free one.
  unsigned threads = 1;
  HttpLimits limits;
};

// HTTP/1.1 over TLS. Each connection stays on one thread, and `handler` is called on all of them at once.
class HttpsServer {
 public:
  // Serves from here on. Throws BadInput if it cannot listen. `identity` must outlive it.
  HttpsServer(const HttpsOptions& options, TlsIdentity& identity, RequestHandler handler);
  ~HttpsServer();

  std::uint16_t port() const;

  // From now on, answers with `Connection: close`.
  void drain();

  // Stops accepting, gives requests in flight `limits.stop` to finish, and joins the threads. An Exchange that is still
  // unanswered stays valid until the server is destroyed, but its callbacks no longer run.
  void stop();

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

}  // namespace allot
