#pragma once

#include <deque>

#include "server/commands/check/outcome.h"

namespace allot {

// Whether it is applied before all that it may bear on: cluster-scoped objects, quotas, LimitRanges and autoscalers.
bool is_policy(const Object& object);

// Applies those entries, each after what it depends on, whatever the order of the files. Then adds the LimitRanges that
// allot would write for them.
void apply_policy(std::vector<const Entry*> entries, Judge& judge, std::deque<Outcome>& outcomes);

}  // namespace allot
