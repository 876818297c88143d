#pragma once

#include <set>
#include <string>
#include <vector>

#include "server/state_source/cluster_session.h"
#include "server/state_source/other_tools/converter.h"

namespace allot {

enum class OtherKinds { all, beyond_resource_quotas };

// Gives the converter the other tools' quotas that the cluster serves. What this user may not list across the cluster
// is tried in `namespaces`. Returns a sentence for each kind that could not be read whole.
std::vector<std::string> list_other_quotas(ClusterSession& session, OtherKinds which,
                                           const std::set<std::string>& namespaces, Converter& converter);

}  // namespace allot
