#pragma once

#include <optional>
#include <string_view>

#include "admission/kinds/workloads/workload.h"

namespace allot::forecasting {

// What a script says of one object.
struct ScriptResult {
  CustomWorkload custom;  // Without its kind and its input.
  Revision revision;
  std::optional<Strategy> strategy;  // In place of the WorkloadKind's `rollout`.
};

// `sets` is the list that the script returned. Throws BadInput.
ScriptResult read_script_result(const Field& sets);

}  // namespace allot::forecasting
