#pragma once

#include "admission/kinds/object.h"

namespace allot {

// A write to a workload's `scale`. It has the workload's resource, namespace, name and uid.
struct Scale final : Object {
  std::int32_t replicas = 0;
};

inline void read_body(const Field& object, const ReadOptions& /*options*/, Scale& scale) {
  scale.replicas = object["spec"]["replicas"].integer32().value_or(0);
}

}  // namespace allot
