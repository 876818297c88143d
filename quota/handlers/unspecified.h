#pragma once

#include "admission/review.h"
#include "quota/charge/metering.h"

namespace allot {

// Under a limit on cpu or memory, every container must state that amount. This is where to find those that do not
// among a review's `unstated`, or nothing for any other key.
inline std::optional<std::size_t> must_be_stated(const QuotaKey& key) {
  if (!is_cpu_or_memory(key.summed_resource())) return std::nullopt;
  return unstated_index(key.measure == QuotaKey::Measure::limit, key.subject == "memory");
}

struct Unspecified {
  std::string first_key;  // Empty if the pod states all that it must.
  std::string sentence;   // "must specify cpu for: a,b; memory for: a".
};

// `lines` are those of one level, or of its view. Ask only about a pod that the quota covers.
Unspecified find_unspecified(const Metering& metering, const auto& lines, PoolSet pools, const Unstated& unstated) {
  Unspecified found;
  for (const auto& line : lines) {
    const Meter& meter = metering.meters()[line.meter];
    const auto index = must_be_stated(meter.key);
    if (!index || unstated.at(*index).empty() || !meter.applies_in(pools) || !(line.hard || line.per_namespace))
      continue;
    found.sentence.append(found.first_key.empty() ? "must specify " : "; ");
    found.sentence.append(line.key).append(" for: ").append(unstated.at(*index));
    if (found.first_key.empty()) found.first_key = line.key;
  }
  return found;
}

}  // namespace allot
