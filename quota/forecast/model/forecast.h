#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "admission/kinds/workloads/workload.h"
#include "admission/values/resource_list.h"
#include "admission/verdict.h"

namespace allot {

namespace forecasting {
struct Plan;
}

// Said of a Job that is short of room.
inline constexpr std::string_view will_wait = "Pods will wait their turn. ";

// As `check` reports a finding.
enum class Severity { error, warning };

// What a workload needs of one limit.
struct Demand {
  std::uint64_t line = 0;  // The same for every workload under that limit.
  std::shared_ptr<const Quota> quota;
  std::string key;
  bool per_namespace = false;
  Quantity hard;
  Quantity need;      // The `hard` that would do, if nothing else were blocked.
  Quantity unmet;     // What it wants for good, and does not get.
  Quantity headroom;  // What it needs beyond that for a while.
};

// What a workload's controller will achieve.
struct Forecast {
  enum class Rollout { none, completes, stuck };

  // Its message has the container, the policy, the numbers and the fix.
  struct Finding : allot::Finding {
    Severity severity = Severity::error;
    // If it advises a raise, the message is that between these two. The limit that binds comes first.
    std::string before_raise;
    std::vector<Demand> raise;
    std::string after_raise;
  };

  std::int64_t replicas = 0;  // How many pods it wants at once.
  std::int64_t fit = 0;       // How many of those there is room for, once pods of an older template are gone.
  Rollout rollout = Rollout::none;
  // What all replicas use, by quota key: pods, requests.cpu, limits.memory, requests.storage and so on.
  ResourceList steady;
  ResourceList peak;             // The same with the full surge of this rollout, or else of the next.
  ResourceList holds;            // What its stored pods and claims use now.
  ResourceList rollout_room;     // The least beyond `steady` with which the next rollout finishes.
  ResourceList autoscaler_room;  // What its autoscaler's maximum adds to `steady`.
  std::vector<Finding> findings;
  std::vector<Demand> demands;
  bool gets_a_turn = true;     // A Job has room for one pod once other Jobs have ended.
  bool nodes_unknown = false;  // A DaemonSet was taken as one pod.

  std::shared_ptr<forecasting::Plan> plan;  // Null if it is not forecast.

  bool has(Rule rule) const;
  bool has_error() const;
};

// "none", "completes" or "stuck".
constexpr std::string_view rollout_name(Forecast::Rollout rollout) {
  if (rollout == Forecast::Rollout::none) return "none";
  return rollout == Forecast::Rollout::completes ? "completes" : "stuck";
}

}  // namespace allot
