#pragma once

#include <cstdint>

#include "admission/json/field.h"

namespace allot {

// Tells pod templates apart. A template as typed and the same one as the API server stores it have one revision.
struct Revision {
  std::uint64_t content = 0;
  std::uint64_t restart = 0;  // The mark of `kubectl rollout restart`, which `kubectl apply` leaves in place.

  bool operator==(const Revision&) const = default;
};

// All zero if `pod_template` is absent.
Revision read_revision(const Field& pod_template);

}  // namespace allot
