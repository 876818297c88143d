#pragma once

#include <string_view>
#include <vector>

#include "admission/review.h"
#include "quota/forecast/rollout/other_workloads.h"

namespace allot {

// A stored workload, and where it is heading.
struct StoredForecast {
  std::shared_ptr<const Workload> workload;
  Forecast forecast;

  // The workload is short of pods or stuck in a rollout. Otherwise its findings are about what could go wrong.
  bool is_blocked() const { return forecast.has_error() || forecast.has(Rule::pods_wait); }
};

// Says what controllers will achieve under the LimitRanges, quotas and volume limits. It reserves nothing, and its
// cost does not grow with `replicas`. Make a new one when the policy changes.
class Forecaster {
 public:
  // Takes note of the pods that are on their way in or out, in every namespace.
  explicit Forecaster(const ClusterFacts& facts);

  // What would follow `kubectl apply` of `workload`, over the stored one of that name if there is one. Ask before
  // storing it. The forecast is empty for a workload that is `controlled`.
  Forecast forecast(const Workload& workload) const;

  // Takes the place of Judge::store for a workload: stores it, and makes the pods and claims that fit count against
  // later objects.
  void assume(State& state, const Workload& workload, Forecast& forecast);

  // Stores what controllers make for an admitted Service or PodGroup, as far as it fits, and says what does not.
  // Nothing for any other write.
  std::optional<Forecast> assume_companions(State& state, const Review& review) const;

  // Works out an assumed forecast again, against the room that later workloads have left.
  void reassess(Forecast& forecast) const;

  // Each stored workload of `ns` that makes its own pods, by kind and name.
  std::vector<StoredForecast> survey(const std::string& ns) const;

  // What stored workloads that were not assumed lack, and what an object lacks that a quota has refused.
  std::vector<Demand> stored_demands() const { return others_.demands(); }
  std::vector<Demand> demands_of(const Object& refused) const;

 private:
  const ClusterFacts& facts_;
  forecasting::OtherWorkloads others_;
};

// A Pod with claims of its own, as a workload. Nothing for any other.
std::optional<Workload> as_workload(const Review& review);

// `kubectl apply` leaves alone what a manifest does not mention, such as the replicas that an autoscaler set.
Workload as_applied(Workload manifest, const Workload* stored);

}  // namespace allot
