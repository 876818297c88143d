#pragma once

#include <vector>

#include "admission/kinds/workloads/strategy.h"

namespace allot::forecasting {

// Pods that an Argo Rollout waits to have at once.
struct Stage {
  std::int64_t fresh = 0;
  std::int64_t old = 0;

  bool operator==(const Stage&) const = default;
};

// In order. Empty for a strategy that is only a Deployment's. `may_surge` is for a canary with no traffic routing.
std::vector<Stage> stages_of(const Strategy& strategy, std::int64_t replicas, bool may_surge);

}  // namespace allot::forecasting
