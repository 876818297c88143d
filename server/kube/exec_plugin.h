#pragma once

#include <chrono>
#include <optional>
#include <stop_token>
#include <string>

#include "certs/certificate.h"
#include "server/kube/config.h"

namespace allot {

struct ExecCredential {
  std::string token;
  KeyPair client;
  std::optional<std::chrono::sys_seconds> expiry;
};

// Long enough for a login in a browser.
inline constexpr std::chrono::minutes longest_plugin_run{15};

// Blocks. Throws ApiError.
ExecCredential run_exec_plugin(const ExecPlugin& plugin, const ClusterConfig& config, const std::stop_token& stop,
                               Duration limit = longest_plugin_run);

}  // namespace allot
