#pragma once

#include "admission/chain.h"
#include "quota/handlers/cluster_facts.h"
#include "server/judge/settings.h"

namespace allot {

// The first part of the chain: the handlers that only read, and so can run on an excerpt. `facts` must outlive them.
std::vector<Handler> list_advisers(const ClusterFacts& facts);

// From the settings and the namespace's label.
Mode mode_for(const State& state, const JudgeSettings& settings, const Review& review);

}  // namespace allot
