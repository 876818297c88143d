#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "certs/certificate.h"
#include "server/kube/call_budget.h"
#include "server/kube/config.h"

namespace allot {

struct ExecCredential {
  std::string token;
  KeyPair client;
  std::optional<std::chrono::sys_seconds> expiry;
};

// Runs `plugin` for at most a minute. Throws ApiError.
ExecCredential run_exec_plugin(const ExecPlugin& plugin, const ClusterConfig& config, const CallBudget& budget);

}  // namespace allot
