#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "admission/objects/resource_list.h"
#include "admission/objects/workload.h"
#include "admission/verdict.h"

namespace allot {

// As `check` reports a finding.
enum class Severity { error, warning };

// What a workload's controller will achieve.
struct Forecast {
  enum class Rollout { none, completes, stuck };

  // Its message has the container, the policy, the numbers and the fix.
  struct Finding : allot::Finding {
    Severity severity = Severity::error;
  };

  std::int64_t replicas = 0;  // How many pods it wants at once.
  std::int64_t fit = 0;       // How many of those there is room for, once pods of an older template are gone.
  Rollout rollout = Rollout::none;
  // What all replicas use, by quota key: pods, requests.cpu, limits.memory, requests.storage and so on.
  ResourceList steady;
  ResourceList peak;  // The same with the full surge of this rollout, or else of the next.
  std::vector<Finding> findings;
  bool nodes_unknown = false;  // A DaemonSet was taken as one pod.

  // How the controller changes the state: see Forecaster::assume.
  std::vector<ObjectPtr> made;
  std::vector<ObjectPtr> removed;
};

// "none", "completes" or "stuck".
constexpr std::string_view rollout_name(Forecast::Rollout rollout) {
  if (rollout == Forecast::Rollout::none) return "none";
  return rollout == Forecast::Rollout::completes ? "completes" : "stuck";
}

// A stored workload whose pods cannot all be made. The findings say why.
struct BlockedWorkload {
  std::shared_ptr<const Workload> workload;
  Forecast forecast;
};

}  // namespace allot
