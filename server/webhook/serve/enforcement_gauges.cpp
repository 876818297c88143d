#include "server/webhook/serve/enforcement_gauges.h"

#include "admission/policy/quota.h"
#include "quota/view/enforcement.h"
#include "quota/view/stored_status.h"

namespace allot {
namespace {

// A quota that allot cannot read, or has yet to report on, is not known to be enforced.
std::string enforced_reason_of(const Quota* quota) {
  if (quota == nullptr) return "Unreadable";
  const StoredStatus status = read_status(*quota);
  const StoredStatus::Condition* enforced = status.condition("Enforced");
  return enforced != nullptr ? enforced->reason : "NoStatus";
}

}  // namespace

void add_enforcement(const ObjectStore& cluster_quotas, bool with_names, Gauges& gauges) {
  std::map<std::string, int, std::less<>> counts{{"NoStatus", 0}, {"Unreadable", 0}};
  for (const std::string_view reason : Enforcement::flaws) counts.emplace(reason, 0);
  for (const ObjectPtr& object : cluster_quotas) {
    const std::string reason = enforced_reason_of(as<Quota>(object));
    if (const auto count = counts.find(reason); count != counts.end()) ++count->second;
    if (with_names)
      gauges.set("allot_quota_enforced", "1 if the Enforced condition of a ClusterQuota is true.",
                 reason == Enforcement::whole, {{"name", object->name}, {"reason", reason}});
  }
  for (const auto& [reason, count] : counts)
    gauges.set("allot_quotas_not_enforced", "ClusterQuotas whose Enforced condition is not true, by its reason.", count,
               {{"reason", reason}});
}

}  // namespace allot
