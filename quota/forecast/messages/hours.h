#pragma once

#include <span>

#include "quota/forecast/rollout/plan.h"

namespace allot::forecasting {

// Adds what the budgets in hours of `views` do to the pods that a workload still has to make, by the deadline of their
// template, and lowers `forecast.fit` to match.
void add_hours_findings(const Plan& plan, std::span<const QuotaView> views, const State& state, Forecast& forecast);

}  // namespace allot::forecasting
