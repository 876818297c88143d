#pragma once

#include "server/commands/usage/report.h"
#include "server/state_source/source.h"

namespace allot {

struct UsageOptions {
  enum class Format { text, csv, json, html };

  Source source;
  std::vector<std::string> excluded;
  std::string since;
  std::string until;
  UsageQuery query;  // Without its period.
  Format format = Format::text;
};

// Prints the report, and returns the exit code. Throws BadInput.
int run_usage(const UsageOptions& options);

}  // namespace allot
