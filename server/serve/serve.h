#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/certificates/certificates.h"
#include "server/judge/judge.h"
#include "server/state_source/source.h"

namespace allot {

struct ServeOptions {
  enum class ResourceQuota { automatic, enforce, defer };

  Source source;
  std::string listen;
  std::string advertise;
  std::string ns;
  unsigned threads = 0;  // 0 picks by the number of cores.
  TlsOptions tls;
  JudgeSettings judge;
  std::string quota_config;
  ResourceQuota resource_quota = ResourceQuota::automatic;
  Duration commit_window = std::chrono::seconds(40);
  Duration lease_duration = std::chrono::seconds(10);
  std::optional<Duration> shutdown_delay;
};

// Serves until SIGTERM or SIGINT. Throws BadInput.
int run_serve(ServeOptions options);

}  // namespace allot
