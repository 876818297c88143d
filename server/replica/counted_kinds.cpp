#include "server/replica/counted_kinds.h"

#include "admission/objects/kinds.h"
#include "server/system/log.h"

namespace allot {

CountedKinds::CountedKinds(Live& live, ApiServer& server) : live_(live), server_(server) {
  const std::scoped_lock lock(live_.mutex);
  live_.judge.state.observe([changed = changed_](const ObjectPtr& old, const ObjectPtr& now) {
    const auto* before = as<Quota>(old);
    const auto* after = as<Quota>(now);
    if (before != after && (before == nullptr || after == nullptr || before->hard != after->hard)) *changed = true;
  });
}

// ClusterQuotas come first, so no ResourceQuota can crowd out their kinds.
std::set<std::string> CountedKinds::wanted() {
  const QuotaSettings& settings = live_.judge.settings.quota;
  State& state = live_.judge.state;
  std::set<std::string> resources;
  for (const auto& [key, account] : live_.judge.ledger.totals().all()) {
    if (!account.quota->is_shared() && !settings.enforce_resource_quota) break;
    for (const Meter& meter : account.meters) {
      if (meter.what == Meter::What::nothing || is_always_watched(meter.resource) ||
          !settings.is_sent(meter.resource) || resources.contains(meter.resource))
        continue;
      if (resources.size() < max_kinds) {
        resources.insert(meter.resource);
      } else {
        state.set_coverage(meter.resource,
                           {Coverage::Level::unavailable, fmt::format("quotas count more than {} kinds", max_kinds)});
      }
    }
  }
  return resources;
}

void CountedKinds::reconcile() {
  std::set<std::string> resources;
  {
    const std::scoped_lock lock(live_.mutex);
    const bool enforces = live_.judge.settings.quota.enforce_resource_quota;
    if (!live_.plugin_known || (!*changed_ && enforces == enforced_resource_quota_)) return;
    *changed_ = live_.judge.ledger.totals().is_counting();
    enforced_resource_quota_ = enforces;
    resources = wanted();
  }
  std::erase_if(informers_, [&](const auto& entry) {
    if (resources.contains(entry.first)) return false;
    entry.second->retire();
    return true;
  });
  for (const std::string& resource : resources)
    if (!informers_.contains(resource))
      informers_.emplace(resource, std::make_unique<Informer>(live_, server_, resource));
}

}  // namespace allot
