#pragma once

#include "quota/forecast/rollout/progress.h"

namespace allot::forecasting {

// Changes the state as the workload's controller would. One stand-in object counts for all the pods or claims of a
// sort, in place of those that they replace. A CronJob makes nothing, and a rollout that is stuck is not begun.
void bring_to_rest(State& state, const Plan& plan, const Progress& progress);

}  // namespace allot::forecasting
