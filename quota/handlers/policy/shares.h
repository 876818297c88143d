#pragma once

#include "admission/chain.h"
#include "quota/handlers/cluster_facts.h"

namespace allot {

// For a write to a ClusterQuota or a QuotaShare. Refuses one that brings a key which cannot bind, that leaves any
// cap unbound, or by which a lead takes from a floor. Warns of what does not do what it seems to.
Verdict judge_division(const ClusterFacts& facts, const Review& review, const Rights& rights);

// A sentence for each pool that has no Node, or whose Nodes lack its taints.
std::vector<std::string> pool_faults(const State& state, const Quota& quota);

}  // namespace allot
