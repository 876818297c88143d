#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "quota/forecast/model_pod.h"
#include "quota/forecast/walk.h"

namespace allot::forecasting {

// A workload's pods, sorted into those that stay, go and come, with their costs.
struct Plan {
  // `before` is the version that `after` replaces, or null. With `gauges`, the budget also measures all that it uses.
  Plan(const Scene& scene, const Policy& policy, const Workload& after, const Workload* before, bool gauges = false);

  // The end state: old pods go first.
  Course settling() const;
  // The way there: a StatefulSet fills its gaps before it replaces any pod.
  Course rolling() const;
  // The same if every pod were lost.
  Course recreating() const;
  // From the end state, to pods of the same size.
  Course rolling_again() const;

  const Workload& workload;
  Wanted wanted;
  ModelPod model;
  Budget budget;
  Amounts cost;  // Of one pod and its ephemeral claims.

  Batch earlier;  // What `before` wanted.
  bool template_changed = false;
  bool rolls = false;  // Pods of another template are to be replaced.

  Amounts others;      // What the rest of the quotas' users use.
  Amounts own_claims;  // The stored claims of a StatefulSet's ordinals.
  Amounts kept_cost;   // Of the pods that stay.
  std::int64_t kept = 0;
  std::vector<Batch> old;      // The pods to replace.
  Batch replacements;          // For them.
  std::vector<Batch> missing;  // The rest.

  std::vector<std::string> faults;            // The replica's, and those of claims that are still to be made.
  std::optional<Object> replica_set;          // One that a Deployment must make first.
  std::optional<std::size_t> no_replica_set;  // The line that refuses it.

  // For each lasting claim, the places in `missing` that have it already, in order.
  std::vector<std::vector<std::int64_t>> claimed;
  std::vector<const Object*> dropped;   // Surplus pods and earlier stand-ins, which go at once.
  std::vector<const Object*> replaced;  // The objects in `old`.
};

// No real object has a slash in its name.
std::string stand_in_prefix(const Workload& workload);

}  // namespace allot::forecasting
