// A Tenant's namespaces have the label capsule.clastix.io/tenant. Each of its quotas limits their sum, or with the
// scope Namespace each of them.

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "admission/base/text.h"
#include "server/state_source/other_tools/tools.h"

namespace allot {
namespace {

// The number of namespaces, and the annotations that count custom resources.
ResourceList read_tenant_counts(const Field& tenant) {
  std::vector<ResourceList::Entry> counts;
  if (const Field most = tenant["spec"]["namespaceOptions"]["quota"])
    counts.push_back({"count/namespaces", read_quantity(most)});
  constexpr std::string_view prefix = "quota.resources.capsule.clastix.io/";  // Then PLURAL.GROUP_VERSION.
  for (const auto& [key, most] : tenant["metadata"]["annotations"].members())
    if (key.starts_with(prefix))
      counts.push_back(
          {fmt::format("count/{}", key.substr(prefix.size(), key.rfind('_') - prefix.size())), read_quantity(most)});
  return ResourceList(std::move(counts));
}

void add_tenant_quotas(const Field& quotas, const ConvertedQuota& blank, Conversion& conversion) {
  lose_other_fields(quotas, "spec.resourceQuotas", {"scope", "items"}, conversion);
  const std::string_view scope = quotas["scope"].text();
  if (!scope.empty() && scope != "Tenant" && scope != "Namespace")
    quotas["scope"].fail(in_quotes(scope) + " is not a scope (use Tenant or Namespace)");
  int index = 0;
  for (const Field item : quotas["items"].items()) {
    ConvertedQuota quota = read_quota_spec(item, fmt::format("spec.resourceQuotas.items[{}]", index),
                                           fmt::format("{}-{}", blank.name, index), blank.selector, conversion);
    ++index;
    if (scope == "Namespace") std::swap(quota.hard, quota.per_namespace);
    // Items that share no key and have no scopes read best as one ClusterQuota.
    ConvertedQuota& first = conversion.quotas.front();
    const auto repeats = [](const ResourceList& left, const ResourceList& right) {
      return std::any_of(left.begin(), left.end(),
                         [&](const auto& entry) { return right.find(entry.name) != nullptr; });
    };
    if (!quota.scopes.empty() || repeats(quota.hard, first.hard) || repeats(quota.per_namespace, first.per_namespace)) {
      conversion.quotas.push_back(std::move(quota));
    } else {
      first.hard.fill_from(quota.hard);
      first.per_namespace.fill_from(quota.per_namespace);
    }
  }
}

// A ClusterQuota holds one LimitRange.
void add_tenant_limits(const Field& ranges, const ConvertedQuota& blank, Conversion& conversion) {
  int index = 0;
  for (const Field range : ranges["items"].items()) {
    if (index > 0)
      conversion.quotas.push_back({.name = fmt::format("{}-limits-{}", blank.name, index), .selector = blank.selector});
    ConvertedQuota& quota = index > 0 ? conversion.quotas.back() : conversion.quotas.front();
    for (const Field item : range["limits"].items()) quota.limits.push_back(to_json(item));
    ++index;
  }
}

// Returns the paths of what the rules have besides quotas.
std::vector<std::string> add_tenant_rules(const Field& rules, const ConvertedQuota& blank, Conversion& conversion) {
  std::vector<std::string> rest;
  int index = 0;
  for (const Field rule : rules.items()) {
    const std::string path = fmt::format("spec.rules[{}]", index++);
    LabelSelector selector = blank.selector;
    for (const Requirement& more : read_label_selector(rule["namespaceSelector"]).requirements)
      selector.requirements.push_back(more);
    for (const Field quota : rule["quota"].items())
      conversion.quotas.push_back(read_quota_spec(quota, path + ".quota",
                                                  fmt::format("{}-{}", blank.name, quota["name"].required_text()),
                                                  selector, conversion));
    for (std::string& other : other_fields(rule, path, {"namespaceSelector", "quota"}))
      rest.push_back(std::move(other));
  }
  return rest;
}

}  // namespace

void convert_tenant(const OtherObject& object, Conversion& conversion) {
  const Field spec = object.json["spec"];
  const ConvertedQuota blank{.name = object.name, .selector = select_label("capsule.clastix.io/tenant", object.name)};
  conversion.membership = blank.selector;
  conversion.quotas.push_back(blank);
  conversion.quotas.front().hard = read_tenant_counts(object.json);
  add_tenant_quotas(spec["resourceQuotas"], blank, conversion);
  add_tenant_limits(spec["limitRanges"], blank, conversion);
  const std::vector<std::string> rest_of_rules = add_tenant_rules(spec["rules"], blank, conversion);
  for (std::string& ns : object.status["namespaces"].strings()) conversion.known_members.insert(std::move(ns));

  std::vector<std::string> rest =
      other_fields(spec, "spec", {"resourceQuotas", "limitRanges", "rules", "namespaceOptions"});
  for (std::string& path : other_fields(spec["namespaceOptions"], "spec.namespaceOptions", {"quota"}))
    rest.push_back(std::move(path));
  rest.insert(rest.end(), rest_of_rules.begin(), rest_of_rules.end());
  if (!rest.empty())
    conversion.differences.push_back("These are not quotas, and stay with Capsule: " + join(rest, ", ") + ".");
  if (spec["owners"] || spec["permissions"])
    conversion.differences.emplace_back(
        "allot lets only an administrator or a lead create a namespace in a ClusterQuota. To let the Tenant's owners "
        "do so, "
        "set sharesFrom and give them the role allot-lead there.");
}

}  // namespace allot
