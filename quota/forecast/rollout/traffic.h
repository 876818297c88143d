#pragma once

#include <map>
#include <unordered_map>

#include "quota/forecast/rollout/progress.h"

namespace allot::forecasting {

// Usage that is on its way in or out: pods that other workloads are about to make, the old pods of their rollouts,
// terminating pods, and the pods of Jobs. It holds while the policy does not change.
class Traffic {
 public:
  explicit Traffic(const ClusterFacts& facts) : facts_(facts) {}

  // Works out where the namespace comes to rest. `apart` is left as it is, and may be null.
  void add_namespace(const std::string& ns, const Policy& policy, const Workload* apart);

  // Makes `plan.others` what the others will use for good. It must be what they use now.
  void allow_for_others(Plan& plan) const;
  // The state now has the workload as `plan.assumed` says, and nothing else of it is on its way but a stuck rollout.
  void bring_to_rest(const Plan& plan, const Progress& progress);

  // Those of the workloads that are blocked or rolling.
  std::vector<Demand> demands() const;
  // The rollouts that would complete, but not if `taker` had `growth` first.
  std::vector<std::pair<const Plan*, Progress>> stranded_by(const Plan& taker, const Amounts& growth) const;

 private:
  using ByLine = std::unordered_map<std::uint64_t, Quantity>;
  struct Mover {
    Plan plan;
    Amounts change;  // Of its usage.
    bool completes = false;
  };
  struct Moves {
    ByLine coming;
    ByLine passing;
    ByLine contested;
  };

  void add_leaving_pods(const std::string& ns, const Budget& budget);
  void run(std::vector<Mover*> movers);
  // In place of what was recorded of that workload.
  void record(const Plan& plan, const Amounts& change, const Amounts& contested);

  const ClusterFacts& facts_;
  std::map<Finding::Subject, Mover> movers_;
  std::map<Finding::Subject, Moves> moves_;
  Moves all_;
  ByLine of_jobs_;
};

// Each container gets every default, and each claim and stored pod is measured under every key.
bool is_affordable(const ClusterFacts& facts, const Policy& policy, const Workload& workload);

}  // namespace allot::forecasting
