#pragma once

#include <string>
#include <vector>

#include "server/check/report.h"
#include "server/state_source/source.h"

namespace allot {

struct CheckOptions {
  Source source;                   // If none is given, nothing is stored.
  std::vector<std::string> paths;  // Files, folders and "-".
  std::string ns;                  // For objects that name none. If empty, the current one.
  std::string quota_config;
  bool json = false;
};

// Judges the manifests as one bundle. Throws BadInput.
Report check_manifests(const CheckOptions& options, WallTime now);

// Prints the report, and returns 1 if it has an error, else 0. Throws BadInput.
int run_check(const CheckOptions& options);

}  // namespace allot
