// Capsule's quotas over any namespaces. A GlobalResourceQuota limits their sum. A ResourcePool hands its total out
// by claims: a namespace may use the pool's defaults plus what it has claimed. A CustomQuota counts objects, or sums
// one of their fields.

#include <algorithm>
#include <utility>

#include "admission/base/text.h"
#include "admission/json/parser.h"
#include "admission/values/resource_name.h"
#include "server/manifests/kind_names.h"
#include "server/state_source/other_tools/tools.h"

namespace allot {
namespace {

// A namespace must match any one of Capsule's selectors.
std::optional<LabelSelector> select_any_of(const Field& list, const OtherObject& object, Conversion& conversion) {
  std::vector<LabelSelector> selectors;
  for (const Field one : list.items())
    if (!one.members().empty()) selectors.push_back(read_label_selector(one));  // Capsule passes over {}.
  if (selectors.empty()) {
    conversion.differences.emplace_back("It selects no namespace, so it gets no ClusterQuota.");
    return std::nullopt;
  }
  if (selectors.size() == 1) return selectors.front();

  const auto lists_values_of_one_label = [&](const LabelSelector& selector) {
    return selector.requirements.size() == 1 && selector.requirements[0].op == Requirement::Operator::in &&
           selector.requirements[0].key == selectors[0].requirements[0].key;
  };
  if (std::all_of(selectors.begin(), selectors.end(), lists_values_of_one_label)) {
    std::set<std::string> values;
    for (const LabelSelector& selector : selectors)
      values.insert(selector.requirements[0].values.begin(), selector.requirements[0].values.end());
    selectors[0].requirements[0].values.assign(values.begin(), values.end());
    return selectors[0];
  }
  const std::vector<std::string> reported = object.status["namespaces"].strings();
  std::set<std::string> members(reported.begin(), reported.end());
  for (const LabelSelector& selector : selectors) members.merge(object.others.matching(selector));
  return select_present_members(members, "any of several selectors", object.others, conversion);
}

struct PoolClaim {
  std::string created;
  std::string ns;
  std::string name;
  ResourceList amounts;
};

// From the oldest. Those that have no time yet come last.
std::vector<PoolClaim> claims_on(const OtherObject& pool) {
  std::vector<PoolClaim> claims;
  std::set<std::pair<std::string, std::string>> seen;
  JsonParser parser;
  for (const Converter::Kept* kept : pool.others.all_of_kind("ResourcePoolClaim")) {
    const Field claim = parser.parse(kept->json);
    if (claim["spec"]["pool"].text() != pool.name) continue;
    seen.emplace(kept->ns, kept->name);
    const std::string created = claim["metadata"]["creationTimestamp"].string();
    claims.push_back(
        {created.empty() ? "never" : created, kept->ns, kept->name, read_resource_list(claim["spec"]["claim"])});
  }
  // The pool's status has the claims that are bound, which keep their room.
  for (const auto& [ns, bound] : pool.status["claims"].members())
    for (const Field claim : bound.items())
      if (!seen.contains({std::string(ns), claim["name"].string()}))
        claims.push_back({"", std::string(ns), claim["name"].string(), read_resource_list(claim["claims"])});
  std::stable_sort(claims.begin(), claims.end(),
                   [](const auto& left, const auto& right) { return left.created < right.created; });
  return claims;
}

// Raises each namespace's cap by the claims that Capsule would bind.
void bind_claims(const OtherObject& pool, ConvertedQuota& quota, Conversion& conversion) {
  const bool keeps_order = pool.json["spec"]["config"]["orderedQueue"].boolean().value_or(false);
  ResourceList claimed;
  std::set<std::string> blocked_keys;
  for (const PoolClaim& claim : claims_on(pool)) {
    ResourceList with_it = claimed;
    with_it.add(claim.amounts);
    const ResourceList short_of = claim.amounts.only([&](const std::string& key) {
      const Quantity* total = quota.hard.find(key);
      return total == nullptr || *with_it.find(key) > *total || blocked_keys.contains(key);
    });
    const bool is_outside =
        pool.others.namespaces().contains(claim.ns) && !quota.selector.matches(pool.others.labels_of(claim.ns));
    if (is_outside || !short_of.empty()) {
      conversion.differences.push_back(
          "ResourcePoolClaim " + printable(claim.ns + "/" + claim.name, 300) + " is left out, since " +
          (is_outside ? "the pool does not select its namespace." : "the pool has no room for it."));
      if (keeps_order && !is_outside)
        for (const auto& entry : short_of) blocked_keys.insert(entry.name);
      continue;
    }
    claimed = std::move(with_it);
    quota.overrides.try_emplace(claim.ns, quota.per_namespace).first->second.add(claim.amounts);
  }
}

// The key that measures what one source of a CustomQuota does. Empty if there is none.
std::string key_for_source(const Field& source) {
  if (source["cel"] || !source["selectors"].items().empty()) return "";
  const std::string_view version = source["apiVersion"].text();
  const std::string_view group = source["group"] ? source["group"].text() : group_of_version(version);
  const std::string_view kind = source["kind"].text();
  // Capsule also takes a group alone, and wildcards.
  if ((group.empty() && !version.empty() && version != "v1") || kind == "*") return "";
  if (source["op"].text() == "count") {
    const auto name = built_in_kind(group, kind);
    return name && name->namespaced ? "count/" + name->resource : "";
  }
  if (!group.empty() || (source["op"] && source["op"].text() != "add")) return "";
  const std::string_view path = source["path"].text();
  if (kind == "PersistentVolumeClaim" && path == ".spec.resources.requests.storage") return "requests.storage";
  for (const char* key : {"requests.cpu", "requests.memory", "limits.cpu", "limits.memory"})
    if (kind == "Pod" && path == std::string(".spec.containers[*].resources.") + key) return key;
  return "";
}

}  // namespace

void convert_global_quota(const OtherObject& object, Conversion& conversion) {
  // Capsule makes one for each quota in a Tenant's rules.
  for (const Field owner : object.json["metadata"]["ownerReferences"].items())
    for (const Converter::Kept* tenant : object.others.all_of_kind("Tenant"))
      if (owner["kind"].text() == "Tenant" && owner["name"].text() == tenant->name) return;
  const Field spec = object.json["spec"];
  lose_other_fields(spec, "spec", {"namespaceSelectors", "quota"}, conversion);
  if (auto selector = select_any_of(spec["namespaceSelectors"], object, conversion))
    conversion.quotas.push_back(
        read_quota_spec(spec["quota"], "spec.quota", object.name, std::move(*selector), conversion));
}

void convert_resource_pool(const OtherObject& object, Conversion& conversion) {
  const Field spec = object.json["spec"];
  lose_other_fields(spec, "spec", {"selectors", "quota", "defaults", "config"}, conversion);
  auto selector = select_any_of(spec["selectors"], object, conversion);
  if (!selector) return;
  ConvertedQuota quota = read_quota_spec(spec["quota"], "spec.quota", object.name, std::move(*selector), conversion);
  quota.per_namespace = read_resource_list(spec["defaults"]);
  if (spec["config"]["defaultsZero"].boolean().value_or(false))
    for (const auto& entry : quota.hard) quota.per_namespace.fill_from(ResourceList({{entry.name, Quantity()}}));
  bind_claims(object, quota, conversion);
  conversion.quotas.push_back(std::move(quota));
  conversion.differences.emplace_back(
      "The pool's total limits claims, and a ClusterQuota's limits usage: what namespaces use by default or without a "
      "claim now counts too.");
  conversion.differences.emplace_back(
      "Claims become fixed caps, and a new claim has no effect. Use QuotaShares to hand out room.");
}

void convert_pool_claim(const OtherObject& object, Conversion& conversion) {
  const std::string_view pool = object.json["spec"]["pool"].text();
  for (const Converter::Kept* kept : object.others.all_of_kind("ResourcePool"))
    if (kept->name == pool) return;
  conversion.known_members = {object.ns};
  conversion.lost.push_back(pool.empty() ? "It names no pool."
                                         : "Its ResourcePool " + in_quotes(pool) + " is not in the input.");
}

void convert_custom_quota(const OtherObject& object, Conversion& conversion) {
  const Field spec = object.json["spec"];
  lose_other_fields(spec, "spec", {"limit", "sources", "scopeSelectors", "namespaceSelectors", "options"}, conversion);
  std::optional<LabelSelector> selector = LabelSelector();
  if (!object.ns.empty()) {
    conversion.known_members = {object.ns};
    selector = conversion.membership = select_by_name({object.ns});
  } else if (!spec["namespaceSelectors"].items().empty()) {
    selector = select_any_of(spec["namespaceSelectors"], object, conversion);
  }
  if (!selector) return;

  const auto sources = spec["sources"].items();
  const auto scopes = spec["scopeSelectors"].items();
  const std::string key = sources.size() == 1 ? key_for_source(*sources.begin()) : "";
  const bool is_of_pods = !key.empty() && (*sources.begin())["kind"].text() == "Pod";
  if (key.empty() || scopes.size() > (is_of_pods ? 1U : 0U)) {
    conversion.lost.emplace_back("It sums or counts by fields of objects in a way that no key of a ClusterQuota does.");
    return;
  }
  if (!spec["limit"]) spec["limit"].fail("is required");
  ConvertedQuota quota{.name = object.ns.empty() ? object.name : object.ns + "-" + object.name,
                       .selector = std::move(*selector),
                       .hard = ResourceList({{key, read_quantity(spec["limit"])}})};
  if (!scopes.empty()) quota.scopes["podSelector"] = to_json(*scopes.begin());
  conversion.quotas.push_back(std::move(quota));
  if (is_of_pods && !key.starts_with("count/"))
    conversion.differences.push_back(
        key +
        " also counts init containers, leaves out finished pods, and refuses a container that does not state it.");
}

}  // namespace allot
