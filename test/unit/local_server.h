#pragma once

#include "certs/certificate.h"
#include "server/https/server.h"
#include "server/system/clock.h"
#include "server/system/loop.h"

namespace allot {

inline KeyPair self_signed(const std::string& name = "127.0.0.1") {
  return make_self_signed({name}, wall_now(), std::chrono::hours(1));
}

// An HttpsServer on loopback, with a thread of its own.
class LocalServer {
 public:
  LocalServer(const TlsIdentity& identity, RequestHandler handler, std::uint16_t port = 0)
      : server_({loop_.executor()}, identity, std::move(handler)),
        port_(loop_.run_task(server_.listen({"127.0.0.1", port}))) {
    loop_.start("test-server");
  }
  LocalServer(const LocalServer&) = delete;
  LocalServer& operator=(const LocalServer&) = delete;
  ~LocalServer() { loop_.shut_down(); }

  std::uint16_t port() const { return port_; }

 private:
  Loop loop_;
  HttpsServer server_;
  std::uint16_t port_;
};

}  // namespace allot
