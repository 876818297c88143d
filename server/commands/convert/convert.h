#pragma once

#include <string>
#include <vector>

#include "admission/values/mode.h"
#include "server/state_source/other_tools/conversion.h"
#include "server/state_source/source.h"

namespace allot {

struct ConvertOptions {
  Source source;  // Its `state` holds the files to convert.
  Mode mode = Mode::enforce;
  bool strict = false;
};

// YAML for kubectl. Comments before each ClusterQuota say where it came from, and what was not carried over.
std::string conversions_as_yaml(const std::vector<Conversion>& conversions, Mode mode);

// Returns the exit code. Throws BadInput.
int run_convert(const ConvertOptions& options);

}  // namespace allot
