#pragma once

#include <string>

#include "server/state_source/source.h"
#include "server/status/overview.h"

namespace allot {

class Judge;

struct StatusOptions {
  Source source;
  std::string ns;  // If empty, the current one.
  bool all_namespaces = false;
  bool json = false;
};

// The overview of `ns`, or of all namespaces if it is empty, once `loaded` is in the judge's state.
Overview survey(const Judge& judge, const LoadedSource& loaded, const std::string& ns);

// Prints the overview, and returns the exit code. Throws BadInput.
int run_status(const StatusOptions& options);

}  // namespace allot
