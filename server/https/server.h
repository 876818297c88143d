#pragma once

#include <memory>
#include <vector>

#include "server/https/host_port.h"
#include "server/https/limits.h"
#include "server/https/message.h"
#include "server/tls/identity.h"

namespace allot {

// HTTP/1.1 over TLS. Each connection stays on one executor, and `handler` is called on all of them at once.
// Shut their loops down before destroying this. `identity` must outlive it.
class HttpsServer {
 public:
  HttpsServer(const std::vector<Executor>& executors, const TlsIdentity& identity, RequestHandler handler,
              const HttpLimits& limits = {});
  ~HttpsServer();

  // Call these before `listen`.
  void screen_with(RequestScreen screen);
  void on_overload(OverloadHandler handler);

  // Serves from here on, and returns the port, which for 0 is a free one. Throws BadInput.
  Task<std::uint16_t> listen(const HostPort& address);

  // From now on, answers with `Connection: close`.
  void drain();

  // Stops accepting, and gives requests in flight `limits.stop` to finish. Await it where `listen` was.
  Task<> stop();

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

}  // namespace allot
