#include "server/commands/check/input/pod_makers.h"

#include <algorithm>

namespace allot {
namespace {

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

// NOLINTNEXTLINE(misc-no-recursion): the parser bounds the depth.
bool speaks_of_pods(const Field& field, std::string_view key) {
  if (!field || is_among(key, {"labels", "matchLabels", "annotations"})) return false;
  if (is_among(key, {"containers", "container", "podTemplate", "podSpec", "replicas", "replicaCount", "instances",
                     "image", "imageName", "nodeSets", "tolerations", "volumeClaimTemplate", "volumeClaimTemplates",
                     "chart", "jobTargetRef", "pipelineRef", "taskRef", "workflowTemplateRef"}))
    return true;
  if (field.value()->IsArray())
    for (const Field item : field.items())
      if (speaks_of_pods(item, "")) return true;
  if (!field.value()->IsObject()) return false;
  for (const auto& [name, value] : field.members())
    if ((key == "resources" && (name == "requests" || name == "limits")) || speaks_of_pods(value, name)) return true;
  return false;
}

}  // namespace

bool may_make_pods(std::string_view group, std::string_view kind, const Field& spec) {
  // Policies describe the pods of others.
  if (group.ends_with("kyverno.io") || group.ends_with("gatekeeper.sh")) return false;
  // These install whatever a repository or a chart holds.
  return is_among(kind, {"HelmRelease", "Kustomization", "Application", "ApplicationSet"}) || speaks_of_pods(spec, "");
}

}  // namespace allot
