#include "server/state_source/other_tools/stand_ins.h"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "admission/base/text.h"
#include "admission/json/parser.h"
#include "admission/kinds/cluster/namespace.h"
#include "admission/known_kinds.h"
#include "admission/policy/quota.h"

namespace allot {
namespace {

// Binds the members that lack the label which the other tool would give them.
void include_known_members(Conversion& conversion, const Converter& converter) {
  const LabelSelector& whole = conversion.membership;
  const auto has_label = [&](const std::string& ns) { return whole.matches(converter.labels_of(ns)); };
  if (std::all_of(conversion.known_members.begin(), conversion.known_members.end(), has_label)) return;
  std::set<std::string> members = converter.matching(whole);
  members.insert(conversion.known_members.begin(), conversion.known_members.end());
  for (ConvertedQuota& quota : conversion.quotas) {
    for (const Requirement& requirement : whole.requirements) std::erase(quota.selector.requirements, requirement);
    quota.selector.requirements.push_back(select_by_name(members).requirements.front());
  }
}

// A ClusterQuota binds only namespaces that are stored.
void store_known_members(const Conversion& conversion, const Converter& converter, State& state) {
  for (const std::string& name : conversion.known_members) {
    if (conversion.quotas.empty() || converter.namespaces().contains(name)) continue;
    auto ns = std::make_shared<Namespace>();
    ns->resource = Namespace::resource_name;
    ns->name = name;
    ns->labels = converter.labels_of(name);
    state.put(std::move(ns));
  }
}

bool is_in_scope(const Conversion& conversion, const SourceScope& scope, const std::map<std::string, Labels>& wanted) {
  if (scope.all_namespaces) return true;
  // No one can tell whom it binds.
  if (conversion.quotas.empty() && conversion.known_members.empty()) return true;
  for (const ConvertedQuota& quota : conversion.quotas)
    if (std::count(scope.named_quotas.begin(), scope.named_quotas.end(), quota.name) != 0) return true;
  return std::any_of(wanted.begin(), wanted.end(), [&](const auto& ns) {
    return conversion.known_members.contains(ns.first) ||
           std::any_of(conversion.quotas.begin(), conversion.quotas.end(),
                       [&](const ConvertedQuota& quota) { return quota.selector.matches(ns.second); });
  });
}

// With a status that says who enforces it, and what is used of it by namespaces that cannot be seen.
std::string as_stand_in(const ConvertedQuota& quota, const Conversion& conversion) {
  return json_object([&](JsonWriter& out) {
    out.object("metadata", [&] { out.member("name", quota.name); });
    out.object("spec", [&] { write_spec_members(out, quota); });
    out.object("status", [&] {
      out.member_unless_empty("used", conversion.used);
      out.member("mode", "enforce");
      out.array("conditions", [&] {
        out.object([&] {
          out.member("type", "Enforced");
          out.member("status", "True");
          out.member("reason", "OtherTool");
          out.member("message", fmt::format("{} enforces it as {}.", conversion.tool, conversion.title));
        });
      });
    });
  });
}

std::set<std::string> cluster_quota_names(const State& state, const SourceScope& scope) {
  std::set<std::string> names;
  for (const ObjectPtr& stored : state.in(Quota::cluster_resource_name, "")) names.insert(stored->name);
  for (const ObjectPtr& planned : scope.planned)
    if (planned->resource == Quota::cluster_resource_name) names.insert(planned->name);
  return names;
}

}  // namespace

void add_stand_ins(Converter& converter, const SourceScope& scope, State& state, LoadedSource& loaded) {
  if (scope.namespaces.empty() && !scope.all_namespaces && scope.planned_for_other_tools.empty()) return;
  for (const OtherKind& kind : other_kinds())
    loaded.kinds.learn(kind.group, kind.kind, {qualified_resource(kind.plural, kind.group), kind.namespaced});
  JsonParser parser;
  const auto or_current = [&](const std::string& ns) { return ns.empty() ? loaded.current_namespace : ns; };
  for (const SourceScope::PlannedJson& planned : scope.planned_for_other_tools)
    converter.take(planned.group, planned.kind, parser.parse(planned.json), or_current(planned.ns));
  std::map<std::string, Labels> wanted;
  for (const std::string& ns : scope.namespaces) wanted[or_current(ns)] = converter.labels_of(or_current(ns));

  const bool has_every_namespace =
      loaded.from == LoadedSource::From::cluster && state.is_complete(Namespace::resource_name);
  std::vector<std::string> judged;
  for (Conversion& conversion : converter.convert(cluster_quota_names(state, scope))) {
    include_known_members(conversion, converter);
    if (!has_every_namespace) store_known_members(conversion, converter, state);
    std::vector<std::string> names;
    for (const ConvertedQuota& quota : conversion.quotas) {
      const Field json = parser.parse(as_stand_in(quota, conversion));
      const ObjectPtr object = read_object(Quota::cluster_resource_name, json, {.stored = true});
      if (scope.on_object) scope.on_object({*object, json, "allot.dev/v1alpha1", "ClusterQuota"});
      state.put(object);
      names.push_back(quota.name);
    }
    if (!is_in_scope(conversion, scope, wanted)) continue;
    if (!conversion.fault.empty())
      loaded.not_judged.push_back(
          fmt::format("{} is not judged, since it cannot be read: {}", conversion.title, conversion.fault));
    if (!conversion.lost.empty())
      loaded.not_judged.push_back(fmt::format("{} is not judged{}. {}", conversion.title,
                                              conversion.quotas.empty() ? "" : " in full", join(conversion.lost, " ")));
    if (!names.empty())
      judged.push_back(fmt::format("{} (as ClusterQuota {})", conversion.title, join(names, " and ")));
  }
  for (const auto& [ns, labels] : wanted)
    if (!converter.namespaces().contains(ns) && state.get<Namespace>("", ns) != nullptr)
      loaded.gaps.push_back(
          fmt::format("The labels of namespace {} are not known, so a quota that selects it by those is left out.",
                      printable(ns, 100)));
  if (!judged.empty())
    loaded.gaps.push_back("Other tools' quotas are judged as `allot convert` prints them: " + join_some(judged, 10) +
                          ".");
}

}  // namespace allot
