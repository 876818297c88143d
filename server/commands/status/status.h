#pragma once

#include <set>
#include <string>

#include "server/commands/status/overview.h"
#include "server/state_source/source.h"

namespace allot {

struct StatusOptions {
  enum class Format { text, wide, json, yaml };

  Source source;
  std::string ns;  // If empty, the current one.
  bool all_namespaces = false;
  std::vector<std::string> names;  // Of quotas and shares. If empty, all.
  LabelSelector selector;          // Of quotas, or of the namespaces that they bind.
  std::string key;                 // If set, its holders are ranked.
  std::vector<std::string> excluded;
  HeldBackSlots held_back_slots;
  Format format = Format::text;
  bool watch = false;
};

// Prints the overview, and returns the exit code. Throws BadInput.
int run_status(const StatusOptions& options);

}  // namespace allot
