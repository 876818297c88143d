#include "server/state_source/other_tools/converter.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "admission/base/string_map.h"
#include "admission/base/text.h"
#include "admission/json/parser.h"
#include "admission/kinds/cluster/namespace.h"
#include "admission/known_kinds.h"
#include "admission/policy/quota.h"
#include "quota/keys/key_advice.h"
#include "server/state_source/other_tools/tools.h"

namespace allot {
namespace {

constexpr std::string_view capsule_group = "capsule.clastix.io";

// After the names: whether it is namespaced, and whether it acts by ResourceQuotas.
constexpr auto known_other_kinds = std::to_array<OtherKind>({
    {"OpenShift", "quota.openshift.io", "ClusterResourceQuota", "clusterresourcequotas", false, false,
     convert_cluster_resource_quota},
    {"OpenShift", "quota.openshift.io", "AppliedClusterResourceQuota", "appliedclusterresourcequotas", true, false,
     convert_cluster_resource_quota},
    {"HNC", "hnc.x-k8s.io", "HierarchicalResourceQuota", "hierarchicalresourcequotas", true, false,
     convert_hierarchical_quota},
    {"HNC", "hierarchycontroller.configmanagement.gke.io", "HierarchicalResourceQuota", "hierarchicalresourcequotas",
     true, false, convert_hierarchical_quota},
    {"HNC", "hnc.x-k8s.io", "HierarchyConfiguration", "hierarchyconfigurations", true, false, nullptr},
    {"HNC", "hnc.x-k8s.io", "SubnamespaceAnchor", "subnamespaceanchors", true, false, nullptr},
    {"Capsule", capsule_group, "Tenant", "tenants", false, false, convert_tenant},
    {"Capsule", capsule_group, "GlobalResourceQuota", "globalresourcequotas", false, false, convert_global_quota},
    {"Capsule", capsule_group, "ResourcePool", "resourcepools", false, true, convert_resource_pool},
    {"Capsule", capsule_group, "ResourcePoolClaim", "resourcepoolclaims", true, true, convert_pool_claim},
    {"Capsule", capsule_group, "CustomQuota", "customquotas", true, false, convert_custom_quota},
    {"Capsule", capsule_group, "GlobalCustomQuota", "globalcustomquotas", false, false, convert_custom_quota},
    {"Rancher", "management.cattle.io", "Project", "projects", true, true, convert_project},
    {"Kubeflow", "kubeflow.org", "Profile", "profiles", false, true, convert_profile},
});

// A name that the API server takes, and that is not yet among `taken`.
std::string free_name(std::string_view wanted, std::string_view tool, std::set<std::string>& taken) {
  constexpr std::size_t room_for_suffix = 24;
  constexpr std::string_view plain = "abcdefghijklmnopqrstuvwxyz0123456789";
  std::string base = lower_case(wanted.substr(0, max_name_bytes - room_for_suffix));
  std::replace_if(
      base.begin(), base.end(), [&](char one) { return one != '.' && plain.find(one) == plain.npos; }, '-');
  base.erase(base.find_last_of(plain) + 1);
  base.erase(0, base.find_first_of(plain));
  if (base.empty()) base = lower_case(tool);
  std::string name = base;
  for (int copy = 1; !taken.insert(name).second; ++copy)
    name = fmt::format("{}-{}{}", base, lower_case(tool), copy > 1 ? std::to_string(copy) : "");
  return name;
}

// Kubernetes takes a key that limits nothing, and a ClusterQuota is refused one.
void drop_keys_without_effect(Conversion& conversion) {
  std::set<std::string> told;
  const auto has_effect = [&](const std::string& key) {
    const auto why = why_without_effect(QuotaKey(key), true);
    if (!why || !told.insert(key).second) return !why;
    if (key.starts_with("openshift.io/"))
      conversion.lost.push_back(fmt::format("allot does not know the key {}.", in_quotes(key)));
    else
      conversion.differences.push_back(fmt::format("The key {} is left out, since it {}", in_quotes(key), *why));
    return false;
  };
  for (ConvertedQuota& quota : conversion.quotas) {
    quota.hard = quota.hard.only(has_effect);
    quota.per_namespace = quota.per_namespace.only(has_effect);
    for (auto& entry : quota.overrides) entry.second = entry.second.only(has_effect);
    std::erase_if(quota.overrides, [](const auto& entry) { return entry.second.empty(); });
  }
}

// Throws BadInput if allot could not read it as a ClusterQuota.
void require_readable(const ConvertedQuota& quota, JsonParser& parser) {
  const std::string json =
      json_object([&](JsonWriter& out) { out.object("spec", [&] { write_spec_members(out, quota); }); });
  read_object(Quota::cluster_resource_name, parser.parse(json), {.name = quota.name});
}

}  // namespace

std::span<const OtherKind> other_kinds() { return known_other_kinds; }

const OtherKind* find_other_kind(std::string_view group, std::string_view kind) {
  for (const OtherKind& known : known_other_kinds)
    if (known.kind == kind && known.group == group) return &known;
  return nullptr;
}

bool Converter::reads(std::string_view group, std::string_view kind) {
  return (group.empty() && kind == "Namespace") || find_other_kind(group, kind) != nullptr;
}

void Converter::take(std::string_view group, std::string_view kind, const Field& object, std::string_view ns,
                     std::string place) {
  if (!reads(group, kind)) return;
  const Field metadata = object["metadata"];
  const std::string name = metadata["name"].string();
  if (group.empty()) return take_namespace(name, metadata);

  const OtherKind& other = *find_other_kind(group, kind);
  std::string home = metadata["namespace"].string();
  if (home.empty()) home = ns;
  if (!other.namespaced) home.clear();
  // An AppliedClusterResourceQuota is one namespace's copy of the ClusterResourceQuota of its name.
  const bool is_copy = kind == "AppliedClusterResourceQuota";
  // Objects without a name replace nothing.
  const std::string identity = name.empty() ? fmt::format("<{}>", kept_.size()) : name;
  Kept& kept = kept_[{is_copy ? "ClusterResourceQuota" : other.kind, is_copy ? "" : home, identity}];
  if (is_copy) kept.copied_to.insert(home);
  kept.kind = &other;
  kept.ns = std::move(home);
  kept.name = name;
  kept.json = to_json(object);
  if (object["status"]) kept.status = to_json(object["status"]);
  kept.place = std::move(place);
}

void Converter::take_namespace(const std::string& name, const Field& metadata) {
  KnownNamespace& known = namespaces_[name];
  // As with `kubectl apply`, a later version keeps what other managers have added.
  for (const auto& [key, value] : metadata["labels"].members()) set_label(known.labels, key, value.text());
  set_label(known.labels, Namespace::name_label, name);
  for (const auto& [key, value] : metadata["annotations"].members()) {
    if (!value || !value.value()->IsString() || key == "kubectl.kubernetes.io/last-applied-configuration") continue;
    if (const auto earlier = find_label(known.annotations, key))
      by_annotation_[{std::string(key), std::string(*earlier)}].erase(name);
    set_label(known.annotations, key, value.text());
    by_annotation_[{std::string(key), value.string()}].insert(name);
  }
}

std::vector<Conversion> Converter::convert(std::set<std::string> taken_names) const {
  std::vector<Conversion> conversions;
  JsonParser parser = parser_for_stored();
  JsonParser status_parser = parser_for_stored();
  for (const auto& [key, kept] : kept_) {
    if (kept.kind->convert == nullptr) continue;
    const Conversion blank{
        .tool = std::string(kept.kind->tool),
        .title = fmt::format("{} {}", kept.kind->kind, printable(qualified_name(kept.ns, kept.name), 300)),
        .place = kept.place};
    Conversion conversion = blank;
    try {
      const Field json = parser.parse(kept.json);
      kept.kind->convert({json, status_parser.parse(kept.status), kept.ns, kept.name, kept.copied_to, *this},
                         conversion);
      drop_keys_without_effect(conversion);
      std::erase_if(conversion.quotas, [](const ConvertedQuota& quota) { return quota.limits_nothing(); });
      if (!conversion.quotas.empty()) json["metadata"]["name"].required_text();
      for (const ConvertedQuota& quota : conversion.quotas) require_readable(quota, parser);
    } catch (const BadInput& fault) {
      conversion = blank;
      conversion.fault = fault.what();
    }
    for (ConvertedQuota& quota : conversion.quotas) quota.name = free_name(quota.name, conversion.tool, taken_names);
    if (!conversion.quotas.empty() || !conversion.fault.empty() || !conversion.lost.empty() ||
        !conversion.differences.empty())
      conversions.push_back(std::move(conversion));
  }
  return conversions;
}

Labels Converter::labels_of(const std::string& ns) const {
  const KnownNamespace* known = find_in(namespaces_, ns);
  return known != nullptr ? known->labels : Labels{{std::string(Namespace::name_label), ns}};
}

std::set<std::string> Converter::matching(const LabelSelector& selector) const {
  std::set<std::string> names;
  for (const auto& [name, known] : namespaces_)
    if (selector.matches(known.labels)) names.insert(name);
  return names;
}

std::set<std::string> Converter::annotated(const std::string& key, const std::string& value) const {
  const auto* names = find_in(by_annotation_, std::pair(key, value));
  return names != nullptr ? *names : std::set<std::string>();
}

std::vector<const Converter::Kept*> Converter::all_of_kind(std::string_view kind) const {
  std::vector<const Kept*> found;
  for (auto at = kept_.lower_bound({kind, "", ""}); at != kept_.end() && std::get<0>(at->first) == kind; ++at)
    found.push_back(&at->second);
  return found;
}

}  // namespace allot
