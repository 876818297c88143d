#pragma once

#include "quota/forecast/rollout/progress.h"

namespace allot::forecasting {

// Changes the state as the workload's controller would. One assumed object, with its `copies`, counts for all the pods
// or claims that are alike. A CronJob makes nothing, and a rollout that is stuck is not begun.
void store_assumed_objects(State& state, const Plan& plan, const Progress& progress);

}  // namespace allot::forecasting
