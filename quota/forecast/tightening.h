#pragma once

#include <string>
#include <vector>

#include "admission/review.h"
#include "admission/verdict.h"
#include "quota/handlers/cluster_facts.h"

namespace allot::forecasting {

// For a write to a quota or a LimitRange: a line for each workload that could recreate fewer of its pods than before.
// The work is bounded, so in a large namespace some may be missed.
Findings tightening_warnings(const ClusterFacts& facts, const Review& review);

// The same for a namespace that is about to be under other quotas.
Findings stranded_workloads(const ClusterFacts& facts, const std::string& ns, std::vector<QuotaView> views_after);

}  // namespace allot::forecasting
