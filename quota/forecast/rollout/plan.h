#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "quota/forecast/rollout/pod_sets.h"
#include "quota/forecast/rollout/walk.h"

namespace allot::forecasting {

// A workload's pods, sorted into those that stay, go and come, with their costs.
struct Plan {
  // `before` is the version that `after` replaces, or null. With `gauges`, the budget also measures all that it uses.
  Plan(const ClusterFacts& facts, const Policy& policy, const Workload& after, const Workload* before,
       bool gauges = false);

  // The end state: old pods go first.
  Course settling() const;
  // The way there: a StatefulSet fills its gaps before it replaces any pod.
  Course rolling() const;
  // The same if every pod were lost.
  Course recreating() const;
  // From the end state, to pods of the same size.
  Course rolling_again() const;

  // What it uses for good if its first `made` arrivals are made.
  Amounts usage_with(std::int64_t made) const;
  std::vector<Batch> all_pods() const;

  const Workload workload;
  Wanted wanted;
  Budget budget;
  ModelPod model;
  Amounts cost;  // Of one pod and the claims that last as long.
  // In the order in which their pods are made and replaced. If there are several, `missing` has a batch for each.
  std::vector<PodSet> sets;

  Batch earlier;  // What `before` wanted.
  bool template_changed = false;
  bool rolls = false;  // Pods of another template are to be replaced.

  // What the rest of the quotas' users use for good, and what they use beyond that: see Traffic.
  Amounts others;
  Amounts of_jobs;
  Amounts passing;
  Amounts pending;    // The part of `others` that is yet to be made.
  Amounts contested;  // The part that they do not hold all along, so that a quick rollout may use it first.

  Amounts holds;       // What its stored objects use now.
  Amounts assumed;     // What they use once it is brought to rest. Empty until then.
  Amounts own_claims;  // The stored claims of a StatefulSet's ordinals.
  Amounts kept_cost;   // Of the pods that stay.
  std::int64_t kept = 0;
  std::vector<Batch> old;           // The pods to replace.
  std::vector<Batch> old_to_come;   // Those that the old template would add if it had the room.
  std::vector<Batch> replacements;  // For `old`, a batch for each set.
  std::vector<Batch> missing;       // The rest.

  std::vector<std::string> faults;  // The replica's, and those of claims that are still to be made.
  // A ReplicaSet, a Job or a ControllerRevision that must be made before any pod, and its cost.
  std::optional<Object> first;
  Amounts first_cost;

  // Pods and Jobs that have finished and are not deleted: the cost of all that are still to come, and how many runs or
  // completions that is.
  Amounts leftovers;
  std::int64_t runs = 0;

  // For each lasting claim, the places in `missing` that have it already, in order.
  std::vector<std::vector<std::int64_t>> claimed;
  std::vector<ModelPod> more_models;  // For each further entry of `missing`, of an operator's kind.
  std::vector<ObjectPtr> dropped;     // Surplus pods and earlier stand-ins, which go at once.
  std::vector<ObjectPtr> replaced;    // The objects in `old`.
};

// No real object has a slash in its name.
std::string stand_in_prefix(const Workload& workload);

}  // namespace allot::forecasting
