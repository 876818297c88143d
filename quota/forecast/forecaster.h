#pragma once

#include <string_view>
#include <vector>

#include "admission/review.h"
#include "admission/verdict.h"
#include "quota/forecast/forecast.h"
#include "quota/scene.h"

namespace allot {

// Says what controllers will achieve under the LimitRanges, quotas and volume limits. It reserves nothing, and its
// cost does not grow with `replicas`.
class Forecaster {
 public:
  explicit Forecaster(const Scene& scene) : scene_(scene) {}

  // What would follow `kubectl apply` of `workload`, over the stored one of that name if there is one. Ask before
  // storing it. The forecast is empty for a workload that is `controlled`.
  Forecast forecast(const Workload& workload) const;

  // Takes the place of Judge::store for a workload: stores it, and makes the pods and claims that fit count against
  // later objects, in place of the pods that they replace. One stand-in object counts for all replicas.
  static void assume(State& state, const Workload& workload, const Forecast& forecast);

  // The stored workloads of `ns` that are short of pods or stuck in a rollout, by kind and name.
  std::vector<BlockedWorkload> blocked(std::string_view ns) const;

  // Whether `judge` has anything to work out.
  static bool is_concerned(const Review& review);

  // The handler: for workloads, their `scale`, and quotas and LimitRanges that become tighter.
  Verdict judge(const Review& review) const;

 private:
  const Scene& scene_;
};

}  // namespace allot
