#pragma once

#include <map>
#include <string>

#include "quota/forecast/forecaster.h"

namespace allot {

// What some namespaces need under one key.
struct Need {
  Quantity stored;       // By the objects that exist.
  Quantity wanted;       // By pods and claims that workloads still lack.
  Quantity rollout;      // For the largest rollout to finish.
  Quantity autoscalers;  // Up to their maxima.
  std::string largest_rollout;
  Quantity peak;  // The highest that is recorded.

  // Of a ClusterQuota that exists.
  Quantity for_floors;  // The unused floors of its shares.
  Quantity stored_reserve;
  double reserve_percent = 0;

  Quantity present() const { return stored + wanted + autoscalers + for_floors; }
  bool is_unused() const { return present().is_zero() && peak.is_zero(); }
};
using Needs = std::map<std::string, Need>;

// Whether a quota on it is suggested without being asked for: pods, requests, claims, node ports and load balancers.
bool is_usual_key(std::string_view key);

// A Pod that no controller makes, as a workload, so that it is sized with the defaults that it would get. Null for any
// other object.
std::shared_ptr<const Workload> as_lone_pod(const Object& object, const Field& json);

// Adds what namespace `ns` needs, under `keys`, or if that is empty under the usual keys that it uses.
// `metering` is that of the kind of quota which will be suggested.
void add_needs(const State& state, const Metering& metering, const std::string& ns,
               const std::vector<StoredForecast>& workloads, const std::vector<std::string>& keys, Needs& needs);

}  // namespace allot
