#pragma once

#include <string_view>
#include <vector>

#include "admission/review.h"
#include "admission/verdict.h"
#include "limits/volume_slots.h"
#include "quota/forecast/forecast.h"
#include "quota/forecast/owners.h"
#include "quota/handler.h"
#include "quota/totals.h"

namespace allot {

// All that a forecast reads.
struct ForecastSources {
  const State& state;
  const Totals& totals;
  const VolumeSlots& volumes;
  const QuotaSettings& settings;
  const Owners& owners;
};

// Says what controllers will achieve under the LimitRanges, quotas and volume limits. It reserves nothing, and its
// cost does not grow with `replicas`. A Judge has one, named `forecaster`.
class Forecaster {
 public:
  Forecaster(State& state, const Totals& totals, const VolumeSlots& volumes, const QuotaSettings& settings)
      : state_(state), owners_(state), sources_{state, totals, volumes, settings, owners_} {}

  // What would follow `kubectl apply` of `workload`, over the stored one of that name if there is one. Ask before
  // storing it. The forecast is empty for a workload that is `controlled`.
  Forecast forecast(const Workload& workload) const;

  // Takes the place of Judge::store for a workload: stores it, and makes the pods and claims that fit count against
  // later objects, in place of the pods that they replace. One stand-in object counts for all replicas.
  void assume(const Workload& workload, const Forecast& forecast);

  // The stored workloads of `ns` that are short of pods or stuck in a rollout, by kind and name.
  std::vector<BlockedWorkload> blocked(std::string_view ns) const;

  // The handler: for workloads, their `scale`, and quotas and LimitRanges that become tighter.
  Verdict judge(const Review& review) const;

 private:
  State& state_;
  Owners owners_;
  ForecastSources sources_;
};

}  // namespace allot
