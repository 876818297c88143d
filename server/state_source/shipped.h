#pragma once

#include <string_view>
#include <vector>

#include "admission/policy/workload_kind.h"

namespace allot {

// The data of deploy/chart/files, which is built in.

std::vector<std::shared_ptr<const WorkloadKind>> shipped_workload_kinds();

// By name: istio, linkerd and vault.
const std::vector<ObjectPtr>& shipped_injectors();

// Whether the objects of a custom kind are known to make no pods and no claims. See kinds_without_room.txt.
bool takes_no_room(std::string_view group, std::string_view kind);

}  // namespace allot
