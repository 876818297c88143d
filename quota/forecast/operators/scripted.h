#pragma once

#include <cstddef>

#include "admission/kinds/workloads/workload.h"
#include "admission/state.h"

namespace allot::forecasting {

// A workload of a kind with a script, with the pods that the script finds. If the script fails, the workload still has
// no template, and its `custom->failure` says why. Any other workload is unchanged.
// A script may take milliseconds, so hold no lock. It runs again only when an object that it read has changed.
Workload with_script_result(const State& state, Workload workload);

// Bounds what the scripts of the other workloads in its namespace add to one forecast.
class ScriptAllowance {
 public:
  // Charges the run that `with_script_result` would make, and says whether there was room for it.
  bool admits(const State& state, const Workload& workload);

 private:
  std::size_t spent_ = 0;
};

// Whether an update asks for more pods or larger claims, or may. Both versions have their scripts' results.
bool operator_asks_for_more(const Workload& after, const Workload& before);

}  // namespace allot::forecasting
