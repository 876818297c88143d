// A Project has a total, and a default quota for each of its namespaces, which an annotation of the namespace may
// override. Its namespaces have the label field.cattle.io/projectId.

#include <fmt/core.h>

#include <utility>

#include "admission/base/string_map.h"
#include "admission/base/text.h"
#include "admission/json/parser.h"
#include "server/state_source/other_tools/tools.h"

namespace allot {
namespace {

constexpr const char* project_key = "field.cattle.io/projectId";

ResourceList read_rancher_amounts(const Field& limit, std::string_view path, Conversion& conversion) {
  static const std::map<std::string_view, std::string> keys{
      {"pods", "pods"},
      {"services", "services"},
      {"secrets", "secrets"},
      {"configMaps", "configmaps"},
      {"replicationControllers", "replicationcontrollers"},
      {"persistentVolumeClaims", "persistentvolumeclaims"},
      {"servicesNodePorts", "services.nodeports"},
      {"servicesLoadBalancers", "services.loadbalancers"},
      {"requestsCpu", "requests.cpu"},
      {"requestsMemory", "requests.memory"},
      {"requestsStorage", "requests.storage"},
      {"limitsCpu", "limits.cpu"},
      {"limitsMemory", "limits.memory"},
  };
  std::vector<ResourceList::Entry> named;
  for (const auto& [field, amount] : limit.members()) {
    if (field == "extended" || !amount || to_json(amount) == "\"\"") continue;
    if (const std::string* key = find_in(keys, field))
      named.push_back({*key, read_quantity(amount)});
    else
      conversion.lost.push_back(fmt::format("allot does not know {}.{}.", path, printable(field, 100)));
  }
  ResourceList amounts(std::move(named));
  amounts.fill_from(read_resource_list(limit["extended"]));
  return amounts;
}

// The item of a LimitRange that gives containers these sizes.
std::string as_container_defaults(const ResourceList& sizes) {
  return json_object([&](JsonWriter& out) {
    const auto write_side = [&](std::string_view field, std::string_view prefix) {
      std::vector<ResourceList::Entry> side;
      for (const auto& [key, amount] : sizes)
        if (key.starts_with(prefix)) side.push_back({key.substr(prefix.size()), amount});
      out.member_unless_empty(field, ResourceList(std::move(side)));
    };
    out.member("type", "Container");
    write_side("default", "limits.");
    write_side("defaultRequest", "requests.");
  });
}

// Reads the annotations by which a member differs from the project's defaults.
void add_member_overrides(const std::string& ns, const Labels& annotations, const ResourceList& sizes,
                          ConvertedQuota& quota, Conversion& conversion) try {
  JsonParser parser;
  const auto parse = [&](std::string_view key) {
    const std::string_view text = find_label(annotations, key).value_or("");
    return parser.parse(text.empty() ? "null" : text);
  };
  const std::string path = "the annotations of namespace " + ns;
  const ResourceList asked = read_rancher_amounts(parse("field.cattle.io/resourceQuota")["limit"], path, conversion);
  // Rancher takes only the keys that the default has.
  ResourceList changed = asked.only([&](const std::string& key) {
    const Quantity* usual = quota.per_namespace.find(key);
    return usual != nullptr && *usual != *asked.find(key);
  });
  if (!changed.empty()) quota.overrides[ns] = std::move(changed);

  ResourceList own_sizes =
      read_rancher_amounts(parse("field.cattle.io/containerDefaultResourceLimit"), path, conversion);
  own_sizes.fill_from(sizes);
  if (own_sizes != sizes)
    conversion.lost.push_back("Namespace " + ns +
                              " has default sizes of its own for containers, which need a LimitRange there.");
} catch (const BadInput& fault) {
  conversion.lost.push_back(fmt::format("Rancher's annotations of namespace {} cannot be read: {}", ns, fault.what()));
}

}  // namespace

void convert_project(const OtherObject& object, Conversion& conversion) {
  const Field spec = object.json["spec"];
  ConvertedQuota quota{.name = object.name, .selector = select_label(project_key, object.name)};
  quota.hard = read_rancher_amounts(spec["resourceQuota"]["limit"], "spec.resourceQuota.limit", conversion);
  // Without a total, Rancher ignores the default.
  if (spec["resourceQuota"])
    quota.per_namespace = read_rancher_amounts(spec["namespaceDefaultResourceQuota"]["limit"],
                                               "spec.namespaceDefaultResourceQuota.limit", conversion);
  const ResourceList sizes =
      read_rancher_amounts(spec["containerDefaultResourceLimit"], "spec.containerDefaultResourceLimit", conversion);
  if (!sizes.empty()) quota.limits.push_back(as_container_defaults(sizes));
  if (quota.limits_nothing()) return;

  if (const std::string_view shown = spec["displayName"].text(); !shown.empty())
    conversion.title += " (" + printable(shown, 100) + ")";
  const std::string cluster = spec["clusterName"] ? spec["clusterName"].string() : object.ns;
  conversion.membership = quota.selector;
  conversion.known_members = object.others.annotated(project_key, cluster + ":" + object.name);
  std::set<std::string> members = object.others.matching(quota.selector);
  members.insert(conversion.known_members.begin(), conversion.known_members.end());
  for (const std::string& ns : members)
    add_member_overrides(ns, object.others.namespaces().at(ns).annotations, sizes, quota, conversion);

  conversion.differences.push_back("It belongs in the cluster " + in_quotes(cluster) + ".");
  if (!quota.hard.empty())
    conversion.differences.emplace_back(
        "The project's total limits the sum of its namespaces' quotas, and a ClusterQuota's limits their usage. So a "
        "namespace for whose quota Rancher has no room may now use what the others leave.");
  if (members.empty())
    conversion.differences.emplace_back(
        "None of its Namespaces is in the input, so any overrides in their annotations are left out.");
  conversion.quotas.push_back(std::move(quota));
}

}  // namespace allot
