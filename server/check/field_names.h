#pragma once

#include <vector>

#include "server/manifests/manifests.h"

namespace allot {

struct FieldFinding {
  bool is_error = false;  // It is a slip for a field that allot reads. Any other may just be newer than allot.
  std::string message;
  std::size_t line = 0;
};

// The fields that Kubernetes does not have, on the way to anything that allot reads.
std::vector<FieldFinding> find_unknown_fields(const Manifest& manifest);

}  // namespace allot
