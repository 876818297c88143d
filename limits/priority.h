#pragma once

#include <optional>
#include <string>

#include "admission/review.h"
#include "admission/state.h"
#include "admission/verdict.h"

namespace allot {

// Refuses an invalid PriorityLevelConfiguration with 422. Warns of a version that is no longer served, of a change that
// takes most of the other levels' seats, and of deleting a level that is in use. Reading an object applies its
// defaults, and only a write to the status looks at the status, so a manifest can be judged as it is typed.
Verdict judge_priority_levels(const State& state, const Review& review);

// For an update of a priority level: whether its spec changes, which is what raises the generation. A submitted
// generation is ignored. Nothing for any other review.
std::optional<std::string> describe_priority_change(const Review& review);

}  // namespace allot
