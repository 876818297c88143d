#pragma once

#include "admission/objects/mode.h"
#include "limits/volumes.h"
#include "quota/settings.h"

namespace allot {

struct JudgeSettings {
  Mode mode = Mode::enforce;
  bool deny_bindings = false;
  HeldBackSlots held_back_slots;
  QuotaSettings quota;
};

}  // namespace allot
