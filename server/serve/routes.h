#pragma once

#include <atomic>

#include "server/serve/webhook.h"
#include "server/tls/identity.h"

namespace allot {

// What each path answers. Thread-safe.
class Routes {
 public:
  // With `verify_clients`, only a client with a trusted certificate may have a review judged or read usage.
  Routes(Live& live, Questions* questions, const TlsIdentity& identity, bool verify_clients)
      : live_(live),
        identity_(identity),
        verify_clients_(verify_clients),
        metrics_(live.judge.handlers()),
        webhook_(live, questions, metrics_) {}

  void answer(Exchange& exchange);
  void go_unready() { stopping_ = true; }

 private:
  void answer_readiness(Exchange& exchange);

  Live& live_;
  const TlsIdentity& identity_;
  const bool verify_clients_;
  Metrics metrics_;
  Webhook webhook_;
  std::atomic<bool> stopping_ = false;
};

}  // namespace allot
