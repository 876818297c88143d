#pragma once

#include "admission/chain.h"

namespace allot {

// Something that a write does, and that only an administrator or certain leads may do.
struct Change {
  std::string what;                // As in "this changes the label team".
  std::vector<std::string> leads;  // The namespaces whose leads may make it, from the nearest.
};

// Allows if the user may update ClusterQuotas, or the shares of one of those namespaces. Asks for what `rights` lacks.
Verdict require_right(Rule rule, const Change& change, const Review& review, const Rights& rights);

}  // namespace allot
