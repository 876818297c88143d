#pragma once

#include <string>
#include <vector>

#include "admission/policy/workload_kind.h"

namespace allot {

// The data of deploy/chart/files, which is built in.

std::vector<std::shared_ptr<const WorkloadKind>> shipped_workload_kinds();

// By name: istio, linkerd and vault.
const std::vector<ObjectPtr>& shipped_injectors();

}  // namespace allot
