#pragma once

#include "admission/review.h"
#include "admission/verdict.h"
#include "quota/handlers/cluster_facts.h"

namespace allot::forecasting {

bool is_relabelling(const Review& review);

// For a namespace whose new labels move it: warns if that takes a level past a limit, leaves the namespace under no
// ClusterQuota, or leaves a workload unable to recreate its pods.
Findings move_warnings(const ClusterFacts& facts, const Review& review);

}  // namespace allot::forecasting
