#pragma once

#include "quota/forecast/rollout/plan.h"

namespace allot::forecasting {

// How far a plan gets if others use `extra` more than it says.
class Progress {
 public:
  explicit Progress(const Plan& plan) : Progress(plan, plan.budget.nothing()) {}
  Progress(const Plan& plan, const Amounts& extra);

  bool is_stuck() const { return plan_.rolls && !rolled.complete; }
  bool is_complete() const { return settled.complete && !is_stuck(); }

  // What the workload then uses. A rollout that is stuck keeps what it has taken, and gives nothing back.
  Amounts achieved() const;
  // How much of that it does not hold all the way there.
  Amounts contested() const;
  // Whether its stored pods stay as they are when it is brought to rest.
  bool leaves_pods_alone() const;
  // For each limit under which it uses anything.
  std::vector<Demand> demands() const;

  std::optional<std::size_t> no_first;  // The line that refuses what must be made before any pod.
  Course course;                        // Of the rollout.
  Walk settled;
  Walk rolled;   // The same, if the plan does not roll.
  Amounts need;  // The `hard` with which all of it completes.

 private:
  const Plan& plan_;
  Amounts others_;
};

// The rollout of `course`, as the workload's controller goes about it.
Walk roll(const Plan& plan, const Course& course);
// The most that it holds on the way, with the full surge.
Amounts peak_of(const Plan& plan, const Course& course);

}  // namespace allot::forecasting
