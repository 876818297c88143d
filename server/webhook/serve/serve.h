#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/judge/settings.h"
#include "server/state_source/source.h"
#include "server/webhook/certificates/certificates.h"
#include "server/webhook/rules/election/leadership.h"
#include "server/webhook/serve/registration/options.h"

namespace allot {

struct ServeOptions {
  enum class ResourceQuota { automatic, enforce, defer };

  Source source;
  std::string listen;
  std::string advertise;
  std::string ns;
  unsigned threads = 0;  // 0 picks by the number of cores.
  TlsOptions tls;
  RegistrationOptions registration;
  JudgeSettings judge;
  std::string quota_config;
  ResourceQuota resource_quota = ResourceQuota::automatic;
  LeadershipOptions leadership;  // But for its identity.
  bool wakes = true;
  std::optional<Duration> shutdown_delay;
};

// Serves until SIGTERM or SIGINT. Throws BadInput.
int run_serve(ServeOptions options);

}  // namespace allot
