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
};

// The first `count` pods of these.
std::vector<Batch> first_of(std::vector<Batch> batches, std::int64_t count);
std::int64_t count_of(const std::vector<Batch>& batches);
Amounts plus_all(Amounts sum, const std::vector<Batch>& batches);

// What a controller sets out to do.
struct Course {
  Amounts staying;              // All usage but that of `leaving`.
  std::int64_t kept = 0;        // Its pods in `staying`.
  std::vector<Batch> leaving;   // In the order in which they go.
  std::vector<Batch> arriving;  // In the order in which they are made. The first refusal ends it.
};

struct Walk {
  // The first pod that a quota refuses.
  struct Refusal {
    std::size_t line = 0;
    Quantity cost;
    Quantity used;
  };

  std::int64_t made = 0;
  bool complete = true;
  std::optional<Refusal> refusal;
  bool at_stage = false;  // Of an Argo Rollout, which no maxUnavailable would help.
  Amounts need;           // The `hard` with which no pod would be refused.
};

// Makes the pods one by one. Before each, old pods go until it will be at most the `ceiling`th, or none is left.
// The work depends on the number of batches, not of pods.
Walk walk(const Budget& budget, const Course& course, std::int64_t ceiling);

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
