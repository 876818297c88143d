#pragma once

#include "admission/review.h"
#include "admission/verdict.h"
#include "quota/handlers/cluster_facts.h"

namespace allot {

// Whether `judge_forecast` has anything to work out.
bool needs_forecast(const Review& review);

// The handler: for workloads, their `scale` and their autoscalers, pods with claims of their own, Services, and quotas
// and LimitRanges that become tighter.
Verdict judge_forecast(const ClusterFacts& facts, const Review& review);

}  // namespace allot
