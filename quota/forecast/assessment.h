#pragma once

#include "quota/forecast/forecast.h"
#include "quota/forecast/plan.h"

namespace allot::forecasting {

// Where a plan leads.
class Assessment {
 public:
  explicit Assessment(const Plan& plan);

  // With its counts and findings. `rollout` is set for any rollout, also one that is under way already.
  Forecast forecast() const;

  // Whether it could not run even with the quotas to itself, and the change is to blame.
  bool deserves_denial() const;

  // Adds `steady` and `peak`. The plan must have gauges.
  void add_usage(Forecast& forecast) const;

  // Adds `made` and `removed`.
  void add_changes(const State& state, Forecast& forecast) const;

 private:
  bool stuck() const { return plan_.rolls && !rolled_.complete; }
  void add_shortfall(Forecast& forecast) const;
  void add_outlook(Forecast& forecast) const;

  const Plan& plan_;
  Leeway leeway_;
  Walk settled_;
  Walk rolled_;  // The same, if the plan does not roll.
};

// Whether a Job's pods, which do not all fit now, can at least run one by one when the quotas are free.
bool only_waits(const Plan& plan);

}  // namespace allot::forecasting
