#pragma once

#include <set>
#include <string>
#include <vector>

#include "server/state_source/source.h"

namespace allot {

// Usage that no loaded object shows.

// Adds the ConfigMap and the ServiceAccount that Kubernetes puts into every namespace, where the source cannot show
// them.
void add_standard_objects(State& state, const LoadedSource& loaded, const std::set<std::string>& namespaces);

// Where objects may be missing and a quota's status shows more than is counted, takes the rest as others' usage.
// Returns a sentence for each such quota.
std::vector<std::string> count_unseen(Judge& judge, const LoadedSource& loaded);

}  // namespace allot
