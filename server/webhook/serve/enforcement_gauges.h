#pragma once

#include "admission/object_store.h"
#include "server/webhook/serve/gauges.h"

namespace allot {

// Exports the Enforced condition of each of these ClusterQuotas, and how many are not enforced, which names none.
void add_enforcement(const ObjectStore& cluster_quotas, bool with_names, Gauges& gauges);

}  // namespace allot
