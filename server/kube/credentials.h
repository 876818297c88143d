#pragma once

#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <string>

#include "certs/certificate.h"
#include "server/kube/call_budget.h"
#include "server/kube/config.h"
#include "server/tls/session.h"

namespace allot {

// How to prove who we are, and check who the API server is, for now. Immutable.
struct Access {
  std::string token, authority;
  KeyPair client;
  TlsSettings tls;  // Null for plain HTTP. The same object for as long as `authority` and `client` stay the same.

  bool operator==(const Access&) const = default;
};

// Rereads token and certificate files, and reruns a plugin, when they are due or the API server refuses them.
// Thread-safe; one thread renews for all.
class Credentials {
 public:
  // Throws BadInput. A plugin does not run until the first call.
  explicit Credentials(const ClusterConfig& config);

  // Throws ApiError.
  std::shared_ptr<const Access> current(const CallBudget& budget);
  // The API server answered `access` with 401.
  void refused(const std::shared_ptr<const Access>& access);

  // Null for plain HTTP.
  TlsSession begin_session(const Access& access) const;

 private:
  struct Renewal {
    std::shared_ptr<const Access> access;
    std::chrono::sys_seconds due;
  };

  Renewal renew(const Access& old, const CallBudget& budget) const;

  const ClusterConfig& config_;
  std::mutex mutex_;
  std::condition_variable_any renewed_;
  bool renewing_ = false;
  Renewal latest_;
};

}  // namespace allot
