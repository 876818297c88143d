#pragma once

#include "admission/json/writer.h"
#include "quota/view/quota_view.h"

namespace allot {

// The members that a status, an AppliedQuota and `status -o json` all have, if there is anything to say: `inFlight`,
// `keptForGroups`, `reserve` and `perLabel`. The last two have the fields of the spec, with percentages worked out, and
// what is in use. Overrides are left out unless they are asked for.
void write_holds_and_caps(JsonWriter& out, const LevelView& level, bool with_overrides);

inline std::optional<Quantity> if_any(const Quantity& amount) {
  return amount.is_positive() ? std::optional(amount) : std::nullopt;
}

}  // namespace allot
