#pragma once

#include "admission/review.h"
#include "quota/forecast/rollout/progress.h"

namespace allot::forecasting {

// Where a plan leads, and what to say of that.
class Assessment {
 public:
  explicit Assessment(const Plan& plan) : plan_(plan), progress_(plan) {}

  const Progress& progress() const { return progress_; }

  // The counts of pods, and the findings. `rollout` is set for any rollout, also one that is under way already.
  Forecast forecast() const;

  // Whether the workload could not run even with the quotas to itself, and the change is to blame.
  bool deserves_denial() const;

  // Adds `steady`, `peak`, `holds` and the rooms. The plan must have been made with Measure::all_usage.
  void add_usage(Forecast& forecast) const;

 private:
  void add_shortfall(Forecast& forecast) const;
  void add_leftovers(Forecast& forecast) const;
  void add_waits(Forecast& forecast) const;
  void add_autoscaler(Forecast& forecast) const;
  void add_outlook(Forecast& forecast) const;
  void add_resumption(Forecast& forecast) const;
  void add_unknowns(Forecast& forecast) const;

  const Plan& plan_;
  const Progress progress_;
};

// Whether the workload is a Job or CronJob whose pods could run one by one if they had the quotas to themselves.
bool could_run_alone(const Plan& plan);
// Whether such a pod also fits beside the usage that does not end.
bool only_waits(const Plan& plan);

// For the objects that controllers make for the written one, such as a Service's Endpoints. It has no plan.
struct CompanionForecast {
  Forecast forecast;
  std::vector<ObjectPtr> fitting;
};
CompanionForecast forecast_companions(const ClusterFacts& facts, const Policy& policy, const Review& review);

// The finding for a rollout that `progress` shows to be stuck, with room for its end state.
Finding stuck_rollout(const Plan& plan, const Progress& progress);

}  // namespace allot::forecasting
