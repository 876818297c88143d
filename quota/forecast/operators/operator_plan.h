#pragma once

#include <cstdint>
#include <vector>

#include "quota/forecast/model/model_pod.h"
#include "quota/forecast/rollout/pod_changes.h"

namespace allot::forecasting {

struct Plan;

// The part of a Plan that only a workload of an operator's kind has. Plan's constructor calls its steps in this order.
class OperatorPlan {
 public:
  // Makes the plan's model pods, one for each group. `before` is the version that made the stored pods, or null.
  void make_models(const ClusterFacts& facts, const Policy& policy, const Workload* before, const Family& family,
                   Plan& plan);
  // Finds the stored claims. One that the operator will enlarge is planned as dropped, and then made at its new size.
  void take_claims(const ClusterFacts& facts, const Workload* before, const Family& family, Plan& plan);
  // Whether all stored pods are to be planned anew, since it cannot be told which of them stay as they are.
  bool remakes_pods() const { return remakes_pods_; }
  // Replaces the plan's one batch of missing pods with those of all groups, with the claims that they lack.
  void add_missing_pods(Plan& plan);

  // Which lasting claims of its model each pod of the plan's missing batch at `place` gets.
  const std::vector<std::size_t>& claims_made_by(std::size_t place) const { return claims_of_batches_.at(place); }

  // In the order of the workload's own lists. There are no helpers unless this write starts them.
  std::vector<ModelPod> helpers;
  std::vector<ModelPod> suspended;
  Amounts held_by_jobs;  // What the stored pods that belong to Jobs will give back.

 private:
  // Of one claim of one group.
  struct StoredClaims {
    std::int64_t count = 0;  // So many pods, from the first, have it and need no new one.
    Amounts growth;          // What each of those grows by, if the claims themselves were not found.
  };

  void add_batches(Plan& plan, std::size_t group, std::int64_t from);

  bool remakes_pods_ = false;
  std::vector<std::vector<StoredClaims>> stored_claims_;  // By group, and then by claim.
  std::vector<std::vector<std::size_t>> claims_of_batches_;
};

// Whether all its pods end by themselves, as a Job's do.
inline bool ends_by_itself(const Workload& workload) {
  return workload.is_batch() || (workload.custom && workload.custom->ends);
}

// With its helpers and its suspended groups.
std::vector<const PodGroup*> all_groups(const CustomWorkload& custom);

// Group 0 is the one that the workload itself has the count and the template of.
const PodGroup& group_at(const Workload& workload, std::size_t group);

// `spec`, which was made from `pods`, without the containers whose sizes the operator may state where allot cannot see.
PodSpec without_unseen_sizes(const Workload& workload, const PodTemplate& pods, PodSpec spec);

}  // namespace allot::forecasting
