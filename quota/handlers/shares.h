#pragma once

#include "admission/review.h"
#include "admission/verdict.h"
#include "quota/handlers/cluster_facts.h"

namespace allot {

// For a write to a ClusterQuota or a QuotaShare. Refuses one that newly leaves a floor short, names a pool that does
// not exist, or is one share too many. Warns of what does not do what it seems to.
Verdict judge_division(const ClusterFacts& facts, const Review& review);

// A sentence for each pool that has no Node, or whose Nodes lack its taints.
std::vector<std::string> pool_faults(const State& state, const Quota& quota);

}  // namespace allot
