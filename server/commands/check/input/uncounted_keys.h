#pragma once

#include <string>
#include <vector>

#include "admission/policy/quota.h"
#include "server/state_source/source.h"

namespace allot {

// The webhook's refusal of each key that a ClusterQuota or a share brings for a kind which the installed allot does not
// count. It is taken to count the resources of `stated` too.
std::vector<std::string> find_uncounted_keys(const Quota& quota, const State& state, const LoadedSource& loaded,
                                             const std::vector<std::string>& stated);

}  // namespace allot
