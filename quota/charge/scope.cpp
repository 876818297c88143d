#include "quota/charge/scope.h"

#include <algorithm>

#include "admission/kinds/pods/pod.h"
#include "admission/kinds/storage/claim.h"

namespace allot {
namespace {

bool pod_in_scope(const Requirement& scope, const Pod& pod) {
  const std::string_view name = scope.key;
  if (name == "Terminating") return pod.has_deadline;
  if (name == "NotTerminating") return !pod.has_deadline;
  if (name == "BestEffort") return pod.best_effort;
  if (name == "NotBestEffort") return !pod.best_effort;
  if (name == "CrossNamespacePodAffinity") return pod.cross_namespace_affinity;
  if (name != "PriorityClass") return false;
  return pod.priority_class->empty() ? scope.matches(std::nullopt) : scope.matches(*pod.priority_class);
}

bool claim_in_scope(const Requirement& scope, const Claim& claim) {
  if (scope.key != "VolumeAttributesClass") return false;
  const auto& classes = claim.attributes_classes;
  if (classes.empty()) return scope.matches(std::nullopt);
  return std::any_of(classes.begin(), classes.end(), [&](const std::string& name) { return scope.matches(name); });
}

}  // namespace

bool in_scope(const Requirement& scope, const Object& object) {
  if (const auto* pod = as<Pod>(&object)) return pod_in_scope(scope, *pod);
  const auto* claim = as<Claim>(&object);
  return claim != nullptr && claim_in_scope(scope, *claim);
}

bool changes_scope(const Object& old, const Object& now) {
  const auto* old_pod = as<Pod>(&old);
  const auto* pod = as<Pod>(&now);
  // The other scopes of a pod read fields that cannot change.
  if (old_pod != nullptr && pod != nullptr) return old_pod->has_deadline != pod->has_deadline;
  const auto* old_claim = as<Claim>(&old);
  const auto* claim = as<Claim>(&now);
  return old_claim != nullptr && claim != nullptr && old_claim->attributes_classes != claim->attributes_classes;
}

}  // namespace allot
