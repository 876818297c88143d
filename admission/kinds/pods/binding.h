#pragma once

#include <string>

#include "admission/kinds/object.h"

namespace allot {

// The request to put a pod on a node. It has the pod's namespace and name.
struct Binding final : Object {
  static constexpr std::string_view resource_name = "bindings";

  std::string node_name;
};

inline void read_body(const Field& object, const ReadOptions& /*options*/, Binding& binding) {
  binding.node_name = object["target"]["name"].required_text();
}

}  // namespace allot
