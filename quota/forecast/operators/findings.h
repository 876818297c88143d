#pragma once

#include <string>
#include <vector>

#include "quota/forecast/operators/operator_plan.h"
#include "quota/forecast/rollout/progress.h"

namespace allot::forecasting {

// Completes the forecast of a workload of an operator's kind with what its script said: which set is short of room,
// helper pods, autoscalers' maxima, suspended sets, and sizes that are not known.
void add_operator_findings(const Plan& plan, const OperatorPlan& operators, const Progress& progress,
                           Forecast& forecast);

// What an operator may add to the amounts of a forecast, a phrase each. If there is any, the amounts are "at least".
std::vector<std::string> what_may_be_added(const Forecast& forecast);

// Says why a workload's description could not be applied to it. Empty for any other workload.
Findings description_failure(const Workload& workload);

}  // namespace allot::forecasting
