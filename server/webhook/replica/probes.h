#pragma once

#include "server/kube/client.h"
#include "server/webhook/replica/live.h"

namespace allot {

// Keeps the replica told of what no watch shows: the API server's version and plugins, and allot's own registration.
class Probes {
 public:
  Probes(Live& live, ApiServer& server, const std::string& webhook_configuration);

  void start(const Executor& executor, bool probes_plugin);

 private:
  Task<std::optional<Duration>> probe_plugin();
  Task<std::optional<Duration>> read_version();
  Task<std::optional<Duration>> read_registration();

  Live& live_;
  Client client_;
  const std::string configuration_path_;
};

}  // namespace allot
