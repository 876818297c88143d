#pragma once

#include <string>
#include <vector>

#include "admission/json/field.h"

namespace allot {

// What `helm.sh/hook` makes of a manifest.
struct Hook {
  enum class Phase { before, after, test };

  std::vector<std::string> events;  // Empty if it is no hook.
  std::int64_t weight = 0;
  bool is_deleted_on_success = false;

  Hook() = default;
  explicit Hook(const Field& metadata);

  explicit operator bool() const { return !events.empty(); }
  // `is_certain` says that it is known whether this is an install or an upgrade.
  bool runs(Phase phase, bool is_upgrade, bool is_certain) const;
  // It is a hook that no install and no upgrade makes.
  bool is_optional() const { return *this && !runs(Phase::before, false, false) && !runs(Phase::after, false, false); }
};

}  // namespace allot
