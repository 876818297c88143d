#include "server/commands/check/input/uncounted_keys.h"

#include <fmt/core.h>

#include <algorithm>

#include "quota/handlers/policy/key_faults.h"
#include "quota/keys/counted_keys.h"
#include "quota/view/stored_status.h"

namespace allot {
namespace {

bool is_counted_by_default(std::string_view resource) {
  return resource != "secrets" && (is_built_in(resource) || resource == "csistoragecapacities.storage.k8s.io");
}

// The webhook has let such a quota be stored. That says nothing of one that stands in for another tool's.
bool is_counted_by_stored_quota(const State& state, const std::string& resource) {
  const auto counts_it = [&](const ObjectPtr& object) {
    const auto* quota = as<Quota>(object);
    const auto is_for_it = [&](const QuotaKey& key) { return key.resource == resource; };
    if (quota == nullptr || std::none_of(quota->keys.begin(), quota->keys.end(), is_for_it)) return false;
    const StoredStatus status = read_status(*quota);
    const StoredStatus::Condition* enforced = status.condition("Enforced");
    return enforced == nullptr || enforced->reason != "OtherTool";
  };
  bool is_counted = false;
  for (const ObjectPtr& object : state.in(Quota::cluster_resource_name, ""))
    is_counted = is_counted || counts_it(object);
  return is_counted;
}

}  // namespace

std::vector<std::string> find_uncounted_keys(const Quota& quota, const State& state, const LoadedSource& loaded,
                                             const std::vector<std::string>& stated) {
  QuotaSettings settings;
  auto& counted = settings.counted.emplace(stated.begin(), stated.end());
  if (loaded.counted_resources) {
    counted.insert(loaded.counted_resources->begin(), loaded.counted_resources->end());
  } else {
    for (const QuotaKey& key : quota.keys)
      if (!key.resource.empty() &&
          (is_counted_by_default(key.resource) || is_counted_by_stored_quota(state, key.resource)))
        counted.insert(key.resource);
  }
  const Quota* stored = as<Quota>(state.find(quota.resource, quota.ns, quota.name));
  std::vector<std::string> faults;
  for (const Finding& fault : find_key_faults(state, settings, quota, stored, nullptr))
    if (fault.rule == Rule::not_judged)
      faults.push_back(fmt::format("{} Once allot counts them, pass --counted-resources {} to this check.",
                                   fault.message, quota.key(fault.key).resource));
  return faults;
}

}  // namespace allot
