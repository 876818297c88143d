#include "server/state_source/other_tools/conversion.h"

#include <algorithm>

#include "admission/kinds/cluster/namespace.h"

namespace allot {
namespace {

// With `matchLabels` where they can say it, as people write a selector.
void write_selector_members(JsonWriter& out, const LabelSelector& selector) {
  Labels labels;
  std::vector<Requirement> expressions;
  for (const Requirement& requirement : selector.requirements) {
    if (requirement.op == Requirement::Operator::in && requirement.values.size() == 1 &&
        !find_label(labels, requirement.key))
      set_label(labels, requirement.key, requirement.values.front());
    else
      expressions.push_back(requirement);
  }
  if (!labels.empty()) out.member("matchLabels", LabelsAsJson{labels});
  if (!expressions.empty()) out.values("matchExpressions", expressions);
}

void write_caps_by_name(JsonWriter& out, const ConvertedQuota& quota) {
  // Where only some namespaces have a cap on a key, `hard` is the cap of the others.
  ResourceList caps = quota.per_namespace;
  for (const auto& entry : quota.overrides)
    caps.fill_from(quota.hard.only([&](const std::string& key) { return entry.second.find(key) != nullptr; }));
  out.member("namespace", Namespace::name_label);
  out.member("hard", caps);
  out.object("overrides", [&] {
    for (const auto& [ns, amounts] : quota.overrides) out.member(ns, amounts);
  });
}

}  // namespace

void write_spec_members(JsonWriter& out, const ConvertedQuota& quota) {
  out.object("namespaceSelector", [&] { write_selector_members(out, quota.selector); });
  out.member_unless_empty("hard", quota.hard);
  if (quota.overrides.empty())
    out.member_unless_empty("perNamespace", quota.per_namespace);
  else
    out.array("perLabel", [&] { out.object([&] { write_caps_by_name(out, quota); }); });
  for (const auto& [field, json] : quota.scopes) out.key(field).raw(json);
  if (!quota.limits.empty())
    out.array("limits", [&] {
      for (const std::string& item : quota.limits) out.raw(item);
    });
}

LabelSelector select_by_name(const std::set<std::string>& namespaces) {
  return {{{std::string(Namespace::name_label), Requirement::Operator::in, {namespaces.begin(), namespaces.end()}}}};
}

}  // namespace allot
