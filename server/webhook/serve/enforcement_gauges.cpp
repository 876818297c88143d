#include "server/webhook/serve/enforcement_gauges.h"

#include "admission/json/parser.h"
#include "admission/policy/quota.h"
#include "quota/view/enforcement.h"

namespace allot {
namespace {

// A quota that allot cannot read, or has yet to report on, is not known to be enforced.
std::string enforced_reason_of(const Quota* quota, JsonParser& parser) try {
  if (quota == nullptr) return "Unreadable";
  for (const Field condition : parser.parse(quota->status)["conditions"].items())
    if (condition["type"].text() == "Enforced") return condition["reason"].string();
  return "NoStatus";
} catch (const BadInput&) {
  return "NoStatus";
}

}  // namespace

void add_enforcement(const Shelf& cluster_quotas, bool with_names, Gauges& gauges) {
  std::map<std::string, int, std::less<>> counts{{"NoStatus", 0}, {"Unreadable", 0}};
  for (const std::string_view reason : Enforcement::flaws) counts.emplace(reason, 0);
  JsonParser parser = parser_for_stored();
  for (const ObjectPtr& object : cluster_quotas) {
    const std::string reason = enforced_reason_of(as<Quota>(object), parser);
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
