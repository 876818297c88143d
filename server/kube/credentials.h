#pragma once

#include <memory>
#include <mutex>
#include <thread>

#include "server/kube/api_error.h"
#include "server/kube/config.h"
#include "server/system/signal.h"
#include "server/tls/session.h"

namespace allot {

// How to prove who we are, and check who the API server is, for now. Immutable.
struct Access {
  std::string authorization;  // As the header has it.
  std::string authority;
  KeyPair client;
  TlsSettings tls;  // Null for plain HTTP. The same object for as long as `authority` and `client` stay the same.

  bool operator==(const Access&) const = default;
};

// Rereads token and certificate files, and reruns a plugin, when they are due or the API server refuses them.
// Thread-safe. A plugin runs on a thread of its own, for all callers, and goes on when they give up.
class Credentials {
 public:
  // Throws BadInput. A plugin does not run until the first call.
  explicit Credentials(const ClusterConfig& config);

  // Throws ApiError.
  Task<std::shared_ptr<const Access>> current(Duration patience);

  // The API server answered `access` with 401.
  void refused(const std::shared_ptr<const Access>& access);

 private:
  struct Renewal {
    std::shared_ptr<const Access> access = std::make_shared<Access>();
    std::chrono::sys_seconds due;
  };

  Renewal renew(const Access& old, const std::stop_token& stop) const;
  void reread_files();
  void run_plugin(const std::shared_ptr<const Access>& old, const std::stop_token& stop);

  const ClusterConfig& config_;
  std::mutex mutex_;
  Renewal latest_;
  bool running_ = false;
  std::optional<ApiError> failure_;  // Of the last run.
  Signal ran_;
  std::jthread plugin_;
};

}  // namespace allot
