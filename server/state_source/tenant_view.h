#pragma once

#include "server/state_source/source.h"

namespace allot {

// For whoever cannot see all of a ClusterQuota: puts in its place, and in that of its shares, what the AppliedQuotas of
// `loaded` say. What other namespaces use and keep becomes the stand-ins' unseen usage.
void stand_in_for_hidden_quotas(State& state, LoadedSource& loaded);

}  // namespace allot
