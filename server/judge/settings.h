#pragma once

#include "admission/policy/workload_kind.h"
#include "admission/values/mode.h"
#include "limits/volumes.h"
#include "quota/charge/settings.h"

namespace allot {

struct JudgeSettings {
  Mode mode = Mode::enforce;
  bool deny_bindings = false;
  HeldBackSlots held_back_slots;
  QuotaSettings quota;
  std::vector<std::shared_ptr<const WorkloadKind>> workload_kinds;  // Those that allot ships.
};

}  // namespace allot
