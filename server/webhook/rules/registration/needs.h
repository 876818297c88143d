#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "admission/policy/quota.h"
#include "quota/charge/settings.h"

namespace allot {

// The writes that one ClusterQuota, with its shares, must see.
struct QuotaNeeds {
  LabelSelector namespaces;
  Mode mode = Mode::enforce;
  std::set<std::string> resources;   // Those whose objects it counts.
  std::set<std::string> pod_labels;  // A change of one of these can move a pod to another limit.
  bool counts_namespaces = false;
  bool judges_pod_deletes = false;
  bool has_leads = false;  // Someone may write shares of it.
};

// All that the stored policies ask of the webhook's entries.
struct PolicyNeeds {
  std::vector<QuotaNeeds> quotas;
  // The labels of a namespace that decide its limits, besides those of allot.dev/.
  std::set<std::string> guarded_labels;
  // The custom kinds that are forecast.
  std::set<std::string> workload_resources;
};

using StoredQuotas = std::map<QuotaRef, std::shared_ptr<const Quota>>;

// `stored` has ClusterQuotas, shares, and the ResourceQuotas of the namespaces that are not exempt. `watched` are the
// resources that the cache follows, since no other can be counted.
PolicyNeeds find_needs(const StoredQuotas& stored, const QuotaSettings& settings, const std::set<std::string>& watched);

}  // namespace allot
