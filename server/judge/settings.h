#pragma once

#include "admission/objects/mode.h"
#include "admission/objects/workload_kind.h"
#include "limits/volumes.h"
#include "quota/settings.h"

namespace allot {

struct JudgeSettings {
  Mode mode = Mode::enforce;
  bool deny_bindings = false;
  HeldBackSlots held_back_slots;
  QuotaSettings quota;
  std::vector<std::shared_ptr<const WorkloadKind>> workload_kinds;  // Those that allot ships.
};

}  // namespace allot
