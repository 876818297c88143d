#pragma once

#include "quota/forecast/rollout/plan.h"

namespace allot::forecasting {

// How far a plan gets if the quotas' other users use `extra` more than the plan says.
class Progress {
 public:
  explicit Progress(const Plan& plan) : Progress(plan, plan.budget.nothing()) {}
  Progress(const Plan& plan, const Amounts& extra);

  bool is_stuck() const { return plan_.rolls && !rolled.complete; }
  bool is_complete() const { return settled.complete && !is_stuck(); }

  // What the workload then uses. A rollout that is stuck keeps what it has taken, and gives nothing back.
  Amounts achieved() const;
  // The part of `achieved` that the workload does not hold throughout its rollout.
  Amounts contested() const;
  // Whether Forecaster::assume leaves the stored pods as they are.
  bool leaves_pods_alone() const;
  // For each limit under which the workload uses anything.
  std::vector<Demand> demands() const;

  std::optional<std::size_t> prerequisite_refused_by;  // A line of the budget.
  PodChanges changes;                                  // Of the rollout.
  PodsMade settled;                                    // If all old pods went first.
  PodsMade rolled;                                     // By the rollout. It equals `settled` if the plan does not roll.
  Amounts need;                                        // The `hard` with which both complete.

 private:
  const Plan& plan_;
  Amounts others_;
};

// The rollout of `changes`, as the workload's controller goes about it.
PodsMade roll(const Plan& plan, const PodChanges& changes);
// The most that the workload holds on the way, with the full surge.
Amounts peak_of(const Plan& plan, const PodChanges& changes);

}  // namespace allot::forecasting
