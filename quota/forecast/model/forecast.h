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

// What a workload's controller will achieve.
struct Forecast {
  enum class Rollout { none, completes, stuck };

  std::int64_t replicas = 0;  // How many pods it wants at once.
  std::int64_t fit = 0;       // How many of those there is room for, once pods of an older template are gone.
  Rollout rollout = Rollout::none;
  // What all replicas use, by quota key: pods, requests.cpu, limits.memory, requests.storage and so on.
  ResourceList steady;
  ResourceList peak;             // The same with the full surge of this rollout, or else of the next.
  ResourceList holds;            // What its stored pods and claims use now.
  ResourceList rollout_room;     // The least beyond `steady` with which the next rollout finishes.
  ResourceList autoscaler_room;  // What its autoscaler's maximum adds to `steady`.
  Findings findings;             // Each message has the container, the policy, the numbers and the fix.
  std::vector<Demand> demands;
  bool gets_a_turn = true;     // A Job has room for one pod once other Jobs have ended.
  bool nodes_unknown = false;  // A DaemonSet was taken as one pod.

  std::shared_ptr<forecasting::Plan> plan;  // Null if it is not forecast.

  bool has(Rule rule) const;
  bool has_error() const;
};

// Who is told of a forecast.
enum class Audience {
  writer,  // The webhook warns whoever writes the workload.
  check,
  status,
};

// Removes the findings that would be noise to `audience`. `before` has the findings of the stored workload that the
// forecast's workload replaces, since a risk that was there already is not told again.
void leave_out_findings(Findings& findings, Audience audience, const Findings& before = {});

// "none", "completes" or "stuck".
constexpr std::string_view rollout_name(Forecast::Rollout rollout) {
  if (rollout == Forecast::Rollout::none) return "none";
  return rollout == Forecast::Rollout::completes ? "completes" : "stuck";
}

}  // namespace allot
