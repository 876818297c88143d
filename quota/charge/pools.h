#pragma once

#include <string>
#include <vector>

#include "admission/kinds/pods/placement.h"
#include "admission/policy/quota.h"
#include "quota/keys/meter.h"

namespace allot {

// Whether it is proved that no node of the pool could take the pod, by the pool's definition and whatever Nodes exist.
// The search is bounded, and past the bound nothing is proved.
bool avoids(const Placement& placement, const Quota::Pool& pool);

// The other pools that a node of this one may be in too, as far as their definitions show.
PoolSet pools_overlapping(const Quota::Pool& pool, const std::vector<Quota::Pool>& pools);

PoolSet pools_not_avoided(const Placement& placement, const std::vector<Quota::Pool>& pools);

// By its labels. An unknown node, which is null, may be in any.
PoolSet pools_of_node(const Node* node, const std::vector<Quota::Pool>& pools);

// The nodes that a pod is confined to by name, as a DaemonSet's is. Empty if it is not.
std::vector<std::string_view> named_nodes(const Placement& placement);

// What a pod with no node could change so as to avoid the pool, as a sentence.
std::string how_to_avoid(const Quota::Pool& pool);

}  // namespace allot
