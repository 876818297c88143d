#pragma once

#include "admission/json/writer.h"
#include "quota/view/quota_view.h"

namespace allot {

// Of each cap by label.
inline constexpr std::size_t most_values_shown = 10;

// The members that a status, an AppliedQuota and `status -o json` all have, if there is anything to say: `inFlight`,
// `keptForGroups` and `reserve`. The last has its amounts, with percentages worked out, and what is in use.
void write_holds(JsonWriter& out, const LevelView& level);
// The same, and `perLabel` with the fields of the spec. Overrides are left out unless they are asked for.
void write_holds_and_caps(JsonWriter& out, const LevelView& level, bool with_overrides);
void write_largest_values(JsonWriter& out, const std::vector<ValueView>& values);
void write_units(JsonWriter& out, const Quota& root);

inline std::optional<Quantity> if_any(const Quantity& amount) {
  return amount.is_positive() ? std::optional(amount) : std::nullopt;
}

}  // namespace allot
