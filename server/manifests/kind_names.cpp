#include "server/manifests/kind_names.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "admission/base/spelling.h"
#include "admission/base/text.h"
#include "admission/known_kinds.h"

namespace allot {
namespace {

struct BuiltInGroup {
  std::string_view name;
  std::string_view cluster_scoped;  // Its kinds that have no namespace, each between spaces.
  std::string_view namespaced;
};

constexpr auto built_in_groups = std::to_array<BuiltInGroup>({
    {"", " ComponentStatus Namespace Node PersistentVolume ",
     " Binding ConfigMap Endpoints Event LimitRange PersistentVolumeClaim Pod PodTemplate ReplicationController"
     " ResourceQuota Secret Service ServiceAccount "},
    {"admissionregistration.k8s.io",
     " MutatingAdmissionPolicy MutatingAdmissionPolicyBinding MutatingWebhookConfiguration ValidatingAdmissionPolicy"
     " ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration "},
    {"allot.dev", " ClusterQuota Injector UsageRecord WorkloadKind ", " AppliedQuota QuotaShare "},
    {"apiextensions.k8s.io", " CustomResourceDefinition "},
    {"apiregistration.k8s.io", " APIService "},
    {"apps", "", " ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet "},
    {"autoscaling", "", " HorizontalPodAutoscaler "},
    {"batch", "", " CronJob Job "},
    {"certificates.k8s.io", " CertificateSigningRequest ClusterTrustBundle ", " PodCertificateRequest "},
    {"coordination.k8s.io", "", " Lease LeaseCandidate "},
    {"discovery.k8s.io", "", " EndpointSlice "},
    {"events.k8s.io", "", " Event "},
    {"flowcontrol.apiserver.k8s.io", " FlowSchema PriorityLevelConfiguration "},
    {"networking.k8s.io", " IPAddress IngressClass ServiceCIDR ", " Ingress NetworkPolicy "},
    {"node.k8s.io", " RuntimeClass "},
    {"policy", " PodSecurityPolicy ", " Eviction PodDisruptionBudget "},
    {"rbac.authorization.k8s.io", " ClusterRole ClusterRoleBinding ", " Role RoleBinding "},
    {"resource.k8s.io", " DeviceClass DeviceTaintRule ResourcePoolStatusRequest ResourceSlice ",
     " ResourceClaim ResourceClaimTemplate "},
    {"scheduling.k8s.io", " PriorityClass ", " CompositePodGroup PodGroup Workload "},
    {"storage.k8s.io", " CSIDriver CSINode StorageClass VolumeAttachment VolumeAttributesClass ",
     " CSIStorageCapacity "},
});

constexpr std::string_view unless_newer = ", unless it is newer than allot";

std::vector<std::string> kinds_of(const BuiltInGroup& group) {
  return split(std::string(group.cluster_scoped).append(group.namespaced), ' ');
}

std::string english_plural(std::string_view kind) {
  std::string word = lower_case(kind);
  if (word == "endpoints") return word;
  for (const std::string_view ending : {"s", "x", "z", "ch", "sh"})
    if (word.ends_with(ending)) return word + "es";
  const bool after_consonant =
      word.size() > 1 && std::string_view("aeiou").find(word[word.size() - 2]) == std::string_view::npos;
  return word.ends_with('y') && after_consonant ? word.substr(0, word.size() - 1) + "ies" : word + "s";
}

}  // namespace

std::optional<KindName> built_in_kind(std::string_view group, std::string_view kind) {
  if (const Kind* known = find_kind(group, kind)) return KindName{std::string(known->resource), known->namespaced};
  const auto* const found = std::find_if(built_in_groups.begin(), built_in_groups.end(),
                                         [&](const BuiltInGroup& candidate) { return candidate.name == group; });
  if (found == built_in_groups.end()) return std::nullopt;
  return KindName{qualified_resource(english_plural(kind), group),
                  found->cluster_scoped.find(" " + std::string(kind) + " ") == std::string_view::npos};
}

std::optional<std::string> unknown_kind_fault(std::string_view group, std::string_view kind) {
  const std::string word = " " + std::string(kind) + " ";
  const auto has_it = [&](const BuiltInGroup& one) {
    return one.cluster_scoped.find(word) != word.npos || one.namespaced.find(word) != word.npos;
  };
  const auto* const own =
      std::find_if(built_in_groups.begin(), built_in_groups.end(), [&](auto& one) { return one.name == group; });
  const auto* const other = std::find_if(built_in_groups.begin(), built_in_groups.end(), has_it);
  const auto say = [](std::string_view name) {
    return name.empty() ? "the core API group" : "the API group " + printable(name, 100);
  };
  // The group of a custom kind has a dot.
  if (own == built_in_groups.end() && other != built_in_groups.end() && group.find('.') == group.npos)
    return say(group) + (group == "extensions" ? " is no longer served. " : " does not exist. ") + std::string(kind) +
           " is in " + say(other->name) + ".";
  if (own == built_in_groups.end() || has_it(*own)) return std::nullopt;

  std::string fault = say(group) + " has no kind " + printable(kind, 100);
  const std::vector<std::string> kinds = kinds_of(*own);
  const std::vector<std::string_view> views(kinds.begin(), kinds.end());
  if (other != built_in_groups.end()) return fault + ". It is in " + say(other->name) + ".";
  if (const std::string_view likely = likely_spelling(kind, views); !likely.empty())
    return fault.append(". Did you mean ").append(likely).append("?");
  if (!std::all_of(kind.begin(), kind.end(), [](unsigned char one) { return std::isalnum(one) != 0; }))
    return fault.append(". A kind has only ASCII letters and digits.");
  return group == "allot.dev" ? fault : fault.append(unless_newer);
}

bool may_be_newer_kind(std::string_view group, std::string_view kind) {
  return unknown_kind_fault(group, kind).value_or("").ends_with(unless_newer);
}

void CustomKinds::learn(const Field& definition) {
  const Field spec = definition["spec"];
  const std::string_view group = spec["group"].required_text();
  learn(group, spec["names"]["kind"].required_text(),
        {qualified_resource(spec["names"]["plural"].required_text(), group), spec["scope"].text() != "Cluster"});
}

void CustomKinds::learn(std::string_view group, std::string_view kind, KindName name) {
  names_.insert_or_assign(qualified_resource(kind, group), std::move(name));
}

void CustomKinds::replace_with(const CustomKinds& newer) {
  for (const auto& [kind, name] : newer.names_) names_[kind] = name;
}

void CustomKinds::place(std::string_view group, std::string_view kind, Object& object) const {
  const auto found = names_.find(qualified_resource(kind, group));
  object.resource = found != names_.end() ? found->second.resource : qualified_resource(english_plural(kind), group);
  if (found != names_.end() && !found->second.namespaced) object.ns.clear();
}

}  // namespace allot
