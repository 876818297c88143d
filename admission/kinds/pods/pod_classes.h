#pragma once

#include "admission/kinds/object.h"
#include "admission/kinds/pods/placement.h"
#include "admission/values/resource_list.h"

namespace allot {

struct PriorityClass final : Object {
  static constexpr std::string_view resource_name = "priorityclasses.scheduling.k8s.io";

  std::int64_t value = 0;
  bool is_default = false;
};

struct RuntimeClass final : Object {
  static constexpr std::string_view resource_name = "runtimeclasses.node.k8s.io";

  ResourceList overhead;
  Placement scheduling;  // The nodeSelector and tolerations that each of its pods gets.
};

inline void read_body(const Field& object, const ReadOptions& /*options*/, PriorityClass& read) {
  read.value = object["value"].integer().value_or(0);
  read.is_default = object["globalDefault"].boolean().value_or(false);
}

inline void read_body(const Field& object, const ReadOptions& /*options*/, RuntimeClass& read) {
  read.overhead = read_resource_list(object["overhead"]["podFixed"]);
  read.scheduling = read_placement(object["scheduling"]);
}

}  // namespace allot
