#pragma once

#include "admission/kinds/object.h"
#include "admission/kinds/pods/pod_spec.h"
#include "admission/values/labels.h"

namespace allot {

// What a mutating webhook adds to pods. Only forecasts read it.
struct Injector final : Object {
  static constexpr std::string_view resource_name = "injectors.allot.dev";
  static constexpr std::size_t max_entries = 16;  // In any list.

  // It matches a pod if all of its parts do.
  struct Condition {
    LabelSelector namespace_labels;
    LabelSelector namespace_annotations;
    LabelSelector pod_labels;
    LabelSelector pod_annotations;
    std::optional<bool> host_network;
    std::optional<int> nodes_before;  // The API server or some kubelet has a lower minor version.
  };
  struct Addition {
    Container container;
    bool is_init = false;
    std::vector<Condition> unless;
    bool goes_last = false;  // An init container that follows the pod's own.
    bool merges = false;     // A container of that name in the template is laid over this one, and does not replace it.
  };
  // An annotation that sets one amount of every added container.
  struct Sizing {
    std::string annotation;
    std::string resource;
    bool is_limit = false;
  };

  std::vector<Condition> when;
  std::vector<Condition> unless;
  std::vector<Addition> additions;
  std::vector<Sizing> sizings;
  bool drops_defaults = false;
  bool inherited = false;
};

void read_body(const Field& object, const ReadOptions& options, Injector& injector);

}  // namespace allot
