#pragma once

#include "server/kube/client.h"
#include "server/webhook/replica/live.h"

namespace allot {

// Keeps the replica told of what no watch shows: the API server's version and plugins.
class Probes {
 public:
  Probes(Live& live, ApiServer& server) : live_(live), client_(server) {}

  void start(const Executor& executor, bool probes_plugin);

 private:
  Task<std::optional<Duration>> probe_plugin();
  Task<std::optional<Duration>> read_version();

  Live& live_;
  Client client_;
  int minor_version_ = 0;
};

}  // namespace allot
