#pragma once

#include <string>
#include <vector>

#include "server/state_source/source.h"

namespace allot {

struct SnapshotOptions {
  Source source;
  std::vector<std::string> namespaces;  // If empty, the current one.
  bool all_namespaces = false;
  std::vector<std::string> further_resources;
  std::string file;  // If empty, standard output.
};

// Writes all that `check` needs of a cluster as one JSON List. Throws BadInput.
int run_snapshot(const SnapshotOptions& options);

}  // namespace allot
