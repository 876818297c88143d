#pragma once

#include "admission/review.h"
#include "admission/verdict.h"
#include "quota/handlers/cluster_facts.h"

namespace allot {

// Warns of what gets round the policy or contradicts it, though it is legal: a limit of 0, a pod that escapes a quota
// on ephemeral storage, and LimitRanges that disagree. An update hears only of what it brings.
Findings find_loopholes(const ClusterFacts& facts, const Review& review);

}  // namespace allot
