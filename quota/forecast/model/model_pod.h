#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "admission/kinds/pods/device_claim.h"
#include "admission/kinds/pods/pod.h"
#include "quota/forecast/model/budget.h"
#include "quota/forecast/model/family.h"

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
  std::vector<DeviceClaim> device_claims;
  std::vector<std::string> faults;    // Why the pod could not start with any amount of room, each with its fix.
  std::size_t missing_classes = 0;    // How many of the first `faults` name a class that does not exist.
  std::string remarks;                // Sentences on how the pod differs from its template, and how allot knows.
  std::vector<std::string> injected;  // The containers that an Injector or the stored pods gave it.
  std::vector<std::string> unknown;   // What the pod may use under a quota and allot cannot see, a phrase each.
  // The pod as the plugin ExtendedResourceToleration would make it, unless stored pods show whether that is on.
  std::optional<Pod> with_device_tolerations;
  std::shared_ptr<const PodSpec> spec;  // With all its defaults.

  // Of one more replica, with the claims that outlive its pod.
  Amounts cost_with_lasting_claims(const Budget& budget) const;
  // Of the pod and the claims that last as long as it does.
  Amounts cost(const Budget& budget) const;
  // What a finished pod and its claims still cost.
  Amounts cost_when_finished(const Budget& budget) const;
};

// `before` is the version that made the pods of `family`, or null.
ModelPod make_model_pod(const ClusterFacts& facts, const Policy& policy, const Workload& workload,
                        const PodTemplate& pods, const Workload* before, const Family& family);

struct Wanted {
  std::int64_t pods = 0;
  bool nodes_unknown = false;
  std::string autoscaler;  // The autoscaler's title.
  bool raised = false;     // `pods` was raised to the autoscaler's minimum.
  bool is_held = false;    // The autoscaler is paused at `pods`.
  std::int64_t most = 0;   // The autoscaler's maximum, if that is more.
};

// The nodes that a DaemonSet wants a pod on. None if the Nodes are not known.
std::optional<std::vector<const Node*>> nodes_of_daemons(const State& state, const Workload& workload);

// How many pods `workload` wants at once.
Wanted pods_wanted(const ClusterFacts& facts, const Policy& policy, const Workload& workload);

// What the caches lack of all that a forecast of `workload` reads, as a clause. Nothing if they lack nothing.
std::optional<std::string> why_not_forecast(const State& state, const Workload& workload);
inline bool can_forecast(const State& state, const Workload& workload) { return !why_not_forecast(state, workload); }

}  // namespace allot::forecasting
