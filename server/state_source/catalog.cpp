#include "server/state_source/catalog.h"

namespace allot {

void PodClasses::learn_priority_class(const Field& object) {
  default_priorities_[object["metadata"]["name"].string()] = object["globalDefault"].boolean().value_or(false)
                                                                 ? std::optional(object["value"].integer().value_or(0))
                                                                 : std::nullopt;
}

void PodClasses::learn_runtime_class(const Field& object) {
  overheads_[object["metadata"]["name"].string()] = read_resource_list(object["overhead"]["podFixed"]);
}

void PodClasses::replace_with(const PodClasses& newer) {
  for (const auto& [name, priority] : newer.default_priorities_) default_priorities_[name] = priority;
  for (const auto& [name, overhead] : newer.overheads_) overheads_[name] = overhead;
}

void PodClasses::apply(const std::string& runtime_class, PodSpec& spec) const {
  // Of several defaults the lowest counts.
  std::optional<std::int64_t> lowest;
  const bool has_class = !spec.priority_class.empty();
  for (const auto& [name, priority] : default_priorities_) {
    if (has_class || !priority || (lowest && *lowest <= *priority)) continue;
    lowest = priority;
    spec.priority_class = name;
  }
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

void Catalog::replace_with(const Catalog& newer) {
  kinds.replace_with(newer.kinds);
  classes.replace_with(newer.classes);
}

}  // namespace allot
