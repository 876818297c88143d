#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "quota/forecast/model/model_pod.h"
#include "quota/forecast/rollout/pod_changes.h"

namespace allot::forecasting {

// Those of a workload's pods that are charged alike. That is all of them, but for a DaemonSet under pool keys: each of
// its pods is charged to its own node's pools.
struct PodSet {
  std::string node;            // One of the set's nodes. Empty if the set is all the pods.
  std::vector<PoolSet> pools;  // That node's, for each quota with pool keys.
  std::int64_t wanted = 0;
  Amounts cost;
  std::int64_t kept = 0;  // The stored pods that stay.
};

// The comparisons that finding the pools of one node may take.
std::size_t pool_clauses(const Policy& policy);

// Divides `all`, which is costed by the template alone, into one set or more.
std::vector<PodSet> pod_sets(const ClusterFacts& facts, const Policy& policy, const Budget& budget,
                             const Workload& workload, const ModelPod& model, const Batch& all);

// The place of a stored pod's set. None if no pod is wanted on such a node.
std::optional<std::size_t> set_of(const State& state, const Policy& policy, const std::vector<PodSet>& sets,
                                  const Pod& pod);

// As the controller makes it for a node of the set.
ModelPod model_for(const PodSet& set, ModelPod model);

}  // namespace allot::forecasting
