#pragma once

#include "quota/charge/metering.h"
#include "quota/tree/label_caps.h"

// What a pod must say of itself before a quota can charge it.
namespace allot {

// The containers that do not state the amount which `key` limits, as "a,b". Kubernetes asks for cpu and memory. A
// ClusterQuota asks besides that every limit which it sums is above 0, since 0 means none.
std::string containers_without(const PodSpec& spec, const QuotaKey& key, bool for_cluster_quota);

struct Unspecified {
  std::string first_key;  // Empty if the pod states all that it must.
  std::string sentence;   // "must specify cpu for: a,b; memory for: a".
};

// `level` is a level or its view. Ask only about a pod that the quota covers.
Unspecified find_unspecified(const Metering& metering, const auto& level, PoolSet pools, const PodSpec& spec) {
  Unspecified found;
  for (const auto& line : level.lines) {
    const Meter& meter = metering.meters()[line.meter];
    const auto has_key = [&](const CapByLabel& cap) {
      return std::any_of(cap.lines->begin(), cap.lines->end(), [&](auto& one) { return one.meter == line.meter; });
    };
    const bool is_limited =
        line.hard || line.per_namespace || std::any_of(level.caps.begin(), level.caps.end(), has_key);
    if (!is_limited || !meter.applies_in(pools)) continue;
    const std::string names = containers_without(spec, meter.key, metering.root().is_shared());
    if (names.empty()) continue;
    found.sentence.append(found.first_key.empty() ? "must specify " : "; ");
    found.sentence.append(line.key).append(" for: ").append(names);
    if (found.first_key.empty()) found.first_key = line.key;
  }
  return found;
}

// "the pod must have the label user, since requests.cpu is capped for each of its values".
std::string say_label_needed(const CapByLabel& cap, std::string_view key);

// Why a ClusterQuota cannot tell which limits or which group the pod belongs to, if it cannot.
std::optional<std::string> find_bad_marks(const Metering& metering, const Object& object, const PodCharge& pod);

// Why an update may not give the pod these marks, if it may not. Room is kept only for groups that a create was judged
// for, so a stored pod may leave its group or lower its size, and no more.
std::optional<std::string> find_change_of_group(const PodCharge& before, const PodCharge& after);

}  // namespace allot
