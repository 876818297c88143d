#pragma once

#include <functional>
#include <unordered_map>

#include "admission/kinds/workloads/workload.h"
#include "quota/handlers/cluster_facts.h"

namespace allot {

// Whether it is a ReplicaSet, a StatefulSet, a DaemonSet or a Job: Kubernetes' controllers of those make pods, and try
// again when their object changes.
bool can_be_woken(const Workload& workload);

// Counts the pods of the workloads that can be woken, and tells how many each lacks.
class PodCounts {
 public:
  struct News {
    std::shared_ptr<const Workload> workload;
    std::int64_t lacking = 0;  // 0 also for a workload that has gone.
    bool has_gained = false;   // It has just got a pod.
  };

  PodCounts(const ClusterFacts& facts, std::function<void(const News&)> tell) : facts_(facts), tell_(std::move(tell)) {}

  // For every change of the state, from when it is empty.
  void follow(const ObjectPtr& before, const ObjectPtr& after);

 private:
  struct Count {
    std::shared_ptr<const Workload> workload;  // Null unless it wants pods.
    std::int32_t running = 0;
    std::int32_t terminating = 0;
  };

  void follow_workload(const ObjectPtr& object, bool is_stored);
  void add_pod(const Object& pod, int sign);
  std::int64_t wanted_by(const Workload& workload) const;
  std::int64_t lacking(const Count& count) const;

  const ClusterFacts& facts_;
  const std::function<void(const News&)> tell_;
  std::unordered_map<Uid, Count> counts_;
};

}  // namespace allot
