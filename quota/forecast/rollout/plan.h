#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "quota/forecast/operators/operator_plan.h"
#include "quota/forecast/rollout/pod_changes.h"
#include "quota/forecast/rollout/pod_sets.h"

namespace allot::forecasting {

// The write to a workload that a plan is for.
struct Write {
  enum class Is { create, update, nothing };

  static Write of(const Workload& written, const Workload* stored) {
    return {stored != nullptr ? Is::update : Is::create, written, stored};
  }
  // The stored workload stays as it is.
  static Write none(const Workload& stored) { return {Is::nothing, stored, &stored}; }

  Is is;
  const Workload& after;
  const Workload* before;  // The version that made the stored pods. Null for a create.
};

// What workloads will come to use with no further write to them.
struct Growth {
  Amounts autoscaled;  // At their autoscalers' maxima.
  Amounts recreated;   // Once the pods that OnDelete or a pause keeps are replaced by those of the template.
  Amounts kept_jobs;   // Once CronJobs have a full history.
};

// What the quotas' other users use. OtherWorkloads fills in all but `lasting`.
struct OthersUsage {
  Amounts lasting;    // What they will use for good.
  Amounts pending;    // The part of `lasting` that is yet to be made.
  Amounts contested;  // The part of `lasting` that they do not hold all along, so a quick rollout may use it first.
  Amounts of_jobs;    // Held by the pods of Jobs. It is part of `lasting` only in the plan of a Job or CronJob.
  Amounts passing;    // Held, beyond `lasting`, by terminating pods and by the old pods of rollouts.
  // The part of `lasting` that may come back all the same: other pods that can finish, and pods that allot cannot see.
  Amounts may_end;
  Growth growth;  // Beyond `lasting`.
};

// The workload's own stored pods and claims.
struct StoredPods {
  Amounts usage;        // Of all of them.
  Amounts claims_cost;  // Of the claims of a StatefulSet's ordinals.
  Amounts kept_cost;    // Of the pods that stay.
  std::int64_t kept = 0;
  std::vector<ObjectPtr> dropped;   // Surplus pods and the assumed objects of an earlier forecast, which go at once.
  std::vector<ObjectPtr> replaced;  // Pods of an older template, with their claims.
};

// The pods that go and come.
struct Batches {
  std::vector<Batch> old;           // The pods to replace.
  std::vector<Batch> old_to_come;   // The pods that the old template would add if it had the room.
  std::vector<Batch> replacements;  // For `old`, a batch for each set.
  std::vector<Batch> missing;       // The other pods to make.
  // For each lasting claim of a StatefulSet, the sorted places in `missing` whose claim is stored already.
  std::vector<std::vector<std::int64_t>> claimed;
};

// A ReplicaSet, a Job or a ControllerRevision that must be made before any pod.
struct Prerequisite {
  std::optional<Object> object;
  Amounts cost;
};

// Pods and Jobs that will finish and will not be deleted.
struct Leftovers {
  Amounts cost;
  Amounts history;        // The part of `cost` that a CronJob keeps between its runs.
  std::int64_t runs = 0;  // How many completions of a Job, or runs of a CronJob, leave them.
};

// With all_usage, the budget also has a line for each thing that the workload uses, whether or not a quota limits it.
enum class Measure { quota_keys, all_usage };

// A workload's pods, sorted into those that stay, go and come, with their costs.
struct Plan {
  Plan(const ClusterFacts& facts, const Policy& policy, const Write& write, Measure measure = Measure::quota_keys);

  // Sets `group_size` and `own_part_of_group` by the pods that the state has now.
  void count_group(const ClusterFacts& facts);

  // To the end state, if all old pods go first.
  PodChanges settling() const;
  // To the end state, by a rollout. A StatefulSet fills its gaps before it replaces any pod.
  PodChanges rolling() const;
  // To the end state, if every pod were lost.
  PodChanges recreating() const;
  // From the end state, by a rollout to pods of the same size.
  PodChanges rolling_again() const;

  // What the workload uses for good if the first `made` of its new pods are made.
  Amounts usage_with(std::int64_t made) const;
  Growth growth() const;
  // The same plan, if the other users had `more` for good.
  Plan beside(const Amounts& more) const;
  std::vector<Batch> all_pods() const;
  const ModelPod& model_of(std::size_t group) const { return group == 0 ? model : more_models[group - 1]; }

  const Workload workload;
  Wanted wanted;
  Budget budget;
  ModelPod model;
  std::vector<ModelPod> more_models;  // For each further group of pods of an operator's kind.
  Amounts cost;                       // Of one pod and the claims that last as long.
  // In the order in which their pods are made and replaced. If there are several, each has a batch of missing pods.
  std::vector<PodSet> sets;
  std::vector<std::string> faults;  // The model pod's, and those of claims that are still to be made.

  Batch earlier;                       // The pods that the version before the write wanted.
  std::int64_t group_size = 0;         // How many pods a ClusterQuota must have room for before it admits the first.
  std::int64_t own_part_of_group = 0;  // That number, less the pods that other workloads have in the group.
  bool template_changed = false;
  bool rolls = false;       // Pods of another template are to be replaced.
  bool takes_over = false;  // The pods to replace are those of the Deployment that a Rollout names.
  Findings notices;         // What is to be said of the workload whatever room there is.

  OthersUsage others;
  StoredPods stored;
  Batches batches;
  Prerequisite prerequisite;
  Leftovers leftovers;
  OperatorPlan operators;
  Amounts assumed_usage;  // What the state shows the workload to use after Forecaster::assume. Empty until then.
};

// Whether the controller leaves pods of an older template until someone else removes them.
bool keeps_outdated_pods(const Workload& workload);

// How the names of a workload's assumed objects start. No real object has a slash in its name.
std::string assumed_name_prefix(const Workload& workload);

}  // namespace allot::forecasting
