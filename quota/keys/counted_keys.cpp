#include "quota/keys/counted_keys.h"

#include <algorithm>
#include <array>

#include "admission/base/spelling.h"
#include "admission/base/text.h"
#include "admission/kinds/pods/device_claim.h"
#include "admission/known_kinds.h"

namespace allot {
namespace {

// Kubernetes' own namespaced resources. The list is whole for the groups without a dot, which no CRD can join.
constexpr auto built_in = std::to_array<std::string_view>({"pods",
                                                           "services",
                                                           "persistentvolumeclaims",
                                                           "configmaps",
                                                           "secrets",
                                                           "replicationcontrollers",
                                                           "resourcequotas",
                                                           "limitranges",
                                                           "serviceaccounts",
                                                           "endpoints",
                                                           "podtemplates",
                                                           "deployments.apps",
                                                           "replicasets.apps",
                                                           "statefulsets.apps",
                                                           "daemonsets.apps",
                                                           "controllerrevisions.apps",
                                                           "jobs.batch",
                                                           "cronjobs.batch",
                                                           "horizontalpodautoscalers.autoscaling",
                                                           "poddisruptionbudgets.policy",
                                                           "ingresses.networking.k8s.io",
                                                           "networkpolicies.networking.k8s.io",
                                                           "roles.rbac.authorization.k8s.io",
                                                           "rolebindings.rbac.authorization.k8s.io",
                                                           "endpointslices.discovery.k8s.io",
                                                           "leases.coordination.k8s.io",
                                                           "resourceclaims.resource.k8s.io",
                                                           "resourceclaimtemplates.resource.k8s.io"});

}  // namespace

std::string_view likely_resource(std::string_view resource) {
  std::array<std::string_view, built_in.size()> plurals;
  std::transform(built_in.begin(), built_in.end(), plurals.begin(), plural_of);
  const std::string_view plural = likely_spelling(plural_of(resource), plurals);
  if (plural.empty()) return {};
  return built_in.at(std::find(plurals.begin(), plurals.end(), plural) - plurals.begin());
}

bool looks_custom(std::string_view resource) {
  const std::string_view group = group_of(resource);
  if (group.find('.') == group.npos) return false;
  // Only these can be mistaken for a built-in group, and the search for a likely one is slow.
  if (!group.ends_with(".k8s.io") && !group.starts_with("v1.")) return true;
  const std::string_view likely = likely_resource(resource);
  return (likely.empty() || group != group_of(likely)) &&
         !(group.starts_with("v1.") && group.substr(3) == group_of(likely));
}

bool is_built_in(std::string_view resource) {
  const std::string_view group = group_of(resource);
  return std::find(built_in.begin(), built_in.end(), resource) != built_in.end() ||
         (find_kind(resource) != nullptr &&
          (group.find('.') == group.npos || (group.ends_with(".k8s.io") && group != "autoscaling.k8s.io")));
}

std::set<std::string> further_resources(const Quota& quota) {
  std::set<std::string> resources;
  for (const QuotaKey& key : quota.keys) {
    if (key.is_extended()) resources.emplace(DeviceClaim::resource_name);
    if (!key.resource.empty() && !is_always_watched(key.resource)) resources.insert(key.resource);
  }
  return resources;
}

bool can_be_counted(std::string_view resource) {
  if (const Kind* kind = find_kind(resource)) return kind->namespaced;
  if (is_built_in(resource)) return true;
  return looks_custom(resource) && lower_case(resource) == resource;
}

}  // namespace allot
