#pragma once

#include <string>
#include <vector>

#include "admission/kinds/cluster/limit_range.h"
#include "quota/forecast/forecaster.h"

namespace allot {

// A LimitRange for containers that a quota would refuse, since they state no amount.
struct OfferedDefaults {
  std::shared_ptr<LimitRange> range;  // Null if there are none.
  std::vector<std::string> containers;
};

// `keys` are those of the quota. If empty, the usual ones.
OfferedDefaults offer_defaults(const State& state, const std::string& ns, const std::vector<StoredForecast>& workloads,
                               const std::vector<std::string>& keys);

}  // namespace allot
