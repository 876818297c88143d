#pragma once

#include <string>
#include <vector>

#include "admission/kinds/cluster/priority_level.h"

namespace allot {

// Kubernetes' validation of a PriorityLevelConfiguration, in its order and words. Each line starts with a field path.

// For a create or an update, which cannot set the status.
std::vector<std::string> priority_level_faults(const PriorityLevel& level);

// For a write to the status, which can set nothing else.
std::vector<std::string> priority_status_faults(const PriorityLevel& level);

}  // namespace allot
