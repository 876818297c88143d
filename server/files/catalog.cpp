#include "server/files/catalog.h"

#include <algorithm>

namespace allot {

void PodClasses::learn_priority_class(const Field& object) {
  const std::string name = object["metadata"]["name"].string();
  default_priorities_.erase(name);
  if (object["globalDefault"].boolean().value_or(false))
    default_priorities_[name] = object["value"].integer().value_or(0);
}

void PodClasses::learn_runtime_class(const Field& object) {
  overheads_[object["metadata"]["name"].string()] = read_resource_list(object["overhead"]["podFixed"]);
}

void PodClasses::apply(const std::string& runtime_class, PodSpec& spec) const {
  // Of several defaults the lowest counts.
  const auto lowest = std::min_element(default_priorities_.begin(), default_priorities_.end(),
                                       [](const auto& left, const auto& right) { return left.second < right.second; });
  if (spec.priority_class.empty() && lowest != default_priorities_.end()) spec.priority_class = lowest->first;
  if (const auto found = overheads_.find(runtime_class); found != overheads_.end()) spec.overhead = found->second;
}

void Catalog::learn(const Manifest& manifest) {
  const auto is = [&](std::string_view kind, std::string_view group) {
    return manifest.kind == kind && manifest.group() == group;
  };
  if (is("CustomResourceDefinition", "apiextensions.k8s.io")) kinds.learn(manifest.object);
  if (is("PriorityClass", "scheduling.k8s.io")) classes.learn_priority_class(manifest.object);
  if (is("RuntimeClass", "node.k8s.io")) classes.learn_runtime_class(manifest.object);
}

}  // namespace allot
