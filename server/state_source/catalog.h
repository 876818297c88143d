#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "admission/objects/pod_spec.h"
#include "server/manifests/kind_names.h"
#include "server/manifests/manifests.h"

namespace allot {

// PriorityClasses and RuntimeClasses, as far as they change what a pod is charged.
class PodClasses {
 public:
  void learn_priority_class(const Field& object);
  void learn_runtime_class(const Field& object);
  void replace_with(const PodClasses& newer);

  // Adds what the API server would: the default priority class, and the overhead of the pod's runtime class.
  void apply(const std::string& runtime_class, PodSpec& spec) const;

 private:
  std::map<std::string, std::optional<std::int64_t>> default_priorities_;  // None for a class that is no default.
  std::map<std::string, ResourceList> overheads_;
};

// What it takes to complete a manifest, beyond the State. The webhook needs none of it: its objects come complete.
struct Catalog {
  CustomKinds kinds;
  PodClasses classes;

  // Ignores a manifest of any other kind.
  void learn(const Manifest& manifest);
  // Takes all that `newer` knows, in place of what has the same name.
  void replace_with(const Catalog& newer);
};

}  // namespace allot
