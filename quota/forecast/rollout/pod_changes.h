#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "quota/forecast/model/budget.h"

namespace allot::forecasting {

// Pods that cost the same.
struct Batch {
  std::int64_t count = 0;
  Amounts cost;
  bool admissible = true;  // False if something other than room refuses them.
  std::size_t group = 0;   // Of an operator's kind.
};

// The first or the last `count` pods of these.
std::vector<Batch> first_of(std::vector<Batch> batches, std::int64_t count);
std::vector<Batch> last_of(std::vector<Batch> batches, std::int64_t count);
std::int64_t count_of(const std::vector<Batch>& batches);
Amounts plus_all(Amounts sum, const std::vector<Batch>& batches);

// With 0 in place of each negative amount.
Amounts positive_part(Amounts amounts);

// With 0 under all but ClusterQuotas and their shares, since only those keep a group whole.
Amounts seen_by_groups(const Budget& budget, Amounts amounts);

// The pods that a controller sets out to remove and to make.
struct PodChanges {
  Amounts staying;              // All usage but that of `leaving`.
  std::int64_t kept = 0;        // How many of the workload's pods `staying` counts.
  std::vector<Batch> leaving;   // In the order in which they go.
  std::vector<Batch> arriving;  // In the order in which they are made. None is made after a refusal.
  std::int64_t group_size = 0;  // A ClusterQuota admits no pod until this many fit at once.
  bool starts_group = false;    // The pods that leave are not of that group.
  // Once there are this many pods, a new one replaces another and may take from a reserve. With 0, none may.
  std::int64_t full_at = 0;
};

// How far a controller gets with its PodChanges.
struct PodsMade {
  // The first pod that a quota refuses.
  struct Refusal {
    std::size_t line = 0;
    Quantity cost;
    Quantity used;
    bool is_of_group = false;  // It is the whole group that does not fit, and `used` is without it.
  };

  std::int64_t made = 0;
  bool complete = true;
  std::optional<Refusal> refusal;
  bool at_stage = false;  // It stops at a stage of an Argo Rollout, where no maxUnavailable would help.
  Amounts need;           // The `hard` with which no pod would be refused.
};

// Makes the pods one by one. Before each, old pods go until fewer than `ceiling` pods exist, or no old pod is left.
// The work depends on the number of batches, not of pods.
PodsMade make_pods(const Budget& budget, const PodChanges& changes, std::int64_t ceiling = 0);

// How far a rolling update may stray from `replicas`.
struct Leeway {
  std::int64_t surge = 0;
  std::int64_t unavailable = 0;
};

Leeway leeway_of(const Workload& workload, std::int64_t replicas);

// When the quota refuses a new pod, a controller still removes old ones until only `replicas - unavailable` pods are
// left. So surge never decides whether a rollout completes: the pod after those must fit.
inline std::int64_t lowest_ceiling(std::int64_t replicas, std::int64_t unavailable) {
  return replicas - unavailable + 1;
}

}  // namespace allot::forecasting
