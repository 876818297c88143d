#pragma once

#include <string>
#include <vector>

#include "server/commands/suggest/existing_quotas.h"
#include "server/state_source/source.h"

namespace allot {

struct SuggestOptions {
  Source source;
  std::vector<std::string> namespaces;  // If empty, all but Kubernetes' own.
  LabelSelector selector;               // Of namespaces.
  std::string by_label;                 // If set, a ClusterQuota for each of its values.
  std::int64_t headroom_percent = 20;
  std::vector<std::string> keys;
  std::vector<std::string> excluded;
};

// By namespace and name: see `as_lone_pod`.
using LonePods = std::map<std::string, std::map<std::string, std::shared_ptr<const Workload>>>;

// Quotas and LimitRanges as YAML. It adds the LimitRanges to the judge's state, so that the sizes include their
// defaults.
std::string suggest_quotas(Judge& judge, const LonePods& lone_pods, const ExistingQuotas& existing,
                           const SuggestOptions& options);

// Prints them. Throws BadInput.
int run_suggest(const SuggestOptions& options);

}  // namespace allot
