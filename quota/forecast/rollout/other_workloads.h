#pragma once

#include <map>
#include <unordered_map>

#include "quota/forecast/rollout/progress.h"

namespace allot::forecasting {

// Usage that is on its way in or out: pods that other workloads are about to make, the old pods of their rollouts,
// terminating pods, and the pods of Jobs. Make a new one when the policy changes.
class OtherWorkloads {
 public:
  explicit OtherWorkloads(const ClusterFacts& facts) : facts_(facts) {}

  // Works out what the workloads of a namespace will use once their controllers are done.
  void add_namespace(const std::string& ns, const Policy& policy);
  // The same for a review of `written`, which is left out. The work is bounded, so this returns the number of workloads
  // that were not forecast, and count as they are stored.
  std::size_t add_neighbours_of(const Workload& written, const Policy& policy);

  // Fills in `plan.others`, whose `lasting` must be what the others use now.
  void allow_for_others(Plan& plan) const;
  // Notes that the state now shows the workload's `assumed_usage`, so only a stuck rollout of it is still on its way.
  void note_assumed(const Plan& plan, const Progress& progress);

  // The demands of the workloads that are blocked or rolling.
  std::vector<Demand> demands() const;
  // The rollouts that would complete, but not if `taker` had `growth` first.
  std::vector<std::pair<const Plan*, Progress>> stranded_by(const Plan& taker, const Amounts& growth) const;

 private:
  using ByLine = std::unordered_map<std::uint64_t, Quantity>;
  // A stored workload whose controller has pods to make or to remove.
  struct Unsettled {
    Plan plan;
    Amounts change;  // Of its usage.
    bool completes = false;
  };
  // See OthersUsage.
  struct UsageChanges {
    ByLine pending;
    ByLine passing;
    ByLine contested;
    ByLine autoscaled;
    ByLine recreated;
    ByLine kept_jobs;
  };

  std::size_t add_workloads(const std::string& ns, const Policy& policy, const Workload* written);
  void add_leaving_pods(const std::string& ns, const Budget& budget, bool for_jobs);
  void settle(std::vector<Unsettled*> workloads);
  // Replaces what was recorded for the plan's workload.
  void record(const Plan& plan, const Amounts& change, const Amounts& contested);
  void record_part(const Plan& plan, ByLine UsageChanges::*part, const Amounts& amounts);
  void record_growth(const Plan& plan);

  const ClusterFacts& facts_;
  std::map<Finding::Subject, Unsettled> unsettled_;
  std::map<Finding::Subject, UsageChanges> by_workload_;
  UsageChanges all_;
  ByLine of_jobs_;
  ByLine ending_;  // Held by other pods that can finish.
  ByLine unseen_;  // By Budget::Line::id: the usage of a shared quota, less that of the pods in the namespaces added.
};

// Whether a review can afford to forecast the workload: each container gets every default, and each claim and stored
// pod is measured under every key.
bool is_affordable(const ClusterFacts& facts, const Policy& policy, const Workload& workload);

}  // namespace allot::forecasting
