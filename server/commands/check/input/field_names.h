#pragma once

#include <vector>

#include "admission/rule.h"
#include "server/manifests/manifests.h"

namespace allot {

struct FieldFinding {
  bool is_error = false;  // It is a slip for a field that allot reads. Any other may just be newer than allot.
  std::string message;
  std::size_t line = 0;
  Rule rule = Rule::unknown_field;
};

// The fields and values that Kubernetes does not have, on the way to anything that allot reads.
std::vector<FieldFinding> find_unknown_fields(const Manifest& manifest);

}  // namespace allot
