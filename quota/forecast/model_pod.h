#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "admission/objects/pod.h"
#include "quota/forecast/budget.h"

namespace allot::forecasting {

// One pod of a workload and its claims, as the controller, the API server and LimitRanger would make them.
struct ModelPod {
  // A StatefulSet's claim, which outlives its pod.
  struct LastingClaim {
    Claim claim;  // Named after its template.
    std::vector<std::string> faults;
  };

  Pod pod;
  std::vector<Claim> ephemeral_claims;
  std::vector<LastingClaim> lasting_claims;
  std::vector<std::string> faults;  // Why it could not start with any amount of room, each with its fix.

  // Of the pod and its ephemeral claims.
  Amounts cost(const Budget& budget) const;
};

ModelPod make_model_pod(const Scene& scene, const Policy& policy, const Workload& workload);

struct Wanted {
  std::int64_t pods = 0;
  bool nodes_unknown = false;
};

// How many pods `workload` wants at once.
Wanted pods_wanted(const Scene& scene, const Workload& workload);

// Whether the caches hold all that a forecast of `workload` reads.
bool can_forecast(const State& state, const Workload& workload);

}  // namespace allot::forecasting
