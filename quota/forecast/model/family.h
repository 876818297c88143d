#pragma once

#include <vector>

#include "admission/kinds/pods/pod.h"
#include "admission/kinds/workloads/autoscaler.h"
#include "quota/handlers/cluster_facts.h"

namespace allot::forecasting {

// The stored objects that belong to a workload, with the orphans that it would adopt.
struct Family {
  struct Member {
    const Pod* pod;
    const Workload* parent;  // The ReplicaSet or Job between the workload and the pod, if any.
    bool is_current;         // Of the workload's template.
  };

  std::vector<Member> pods;  // Without those that are terminating.
  std::vector<const Workload*> children;
  bool has_current_child = false;
  std::size_t claims = 0;  // How many claims the workload controls directly.

  // `template_changed` decides for a pod whose revision is not known.
  Family(const ClusterFacts& facts, const Workload& workload, bool template_changed);

  // The pod that was written last, or null.
  const Member* newest() const;
  // Whether this is an operator's kind whose StatefulSets or the like are forecast in its place.
  bool has_own_workloads() const;
};

// A Rollout with the template that its workloadRef names. Any other is unchanged.
Workload with_template(const State& state, Workload workload);

struct Autoscalers {
  const Autoscaler* horizontal = nullptr;
  const Autoscaler* vertical = nullptr;
};
// `written` takes the place of the stored one of its name, unless it is null.
Autoscalers autoscalers_of(const ClusterFacts& facts, const Workload& workload, const Autoscaler* written);

// The stored workloads whose forecast a write to `object` changes: an autoscaler's target, or a Deployment's Rollouts.
std::vector<const Workload*> dependents_of(const ClusterFacts& facts, const Object& object);

}  // namespace allot::forecasting
