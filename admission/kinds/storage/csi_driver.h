#pragma once

#include "admission/kinds/object.h"

namespace allot {

struct CsiDriver final : Object {
  static constexpr std::string_view resource_name = "csidrivers.storage.k8s.io";

  bool is_required = false;  // The scheduler keeps the driver's pods off nodes that lack the driver.
};

inline void read_body(const Field& object, const ReadOptions& /*options*/, CsiDriver& driver) {
  driver.is_required = object["spec"]["preventPodSchedulingIfMissing"].boolean().value_or(false);
}

}  // namespace allot
