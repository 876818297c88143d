#pragma once

#include "quota/forecast/forecaster.h"
#include "server/commands/status/overview.h"
#include "server/state_source/source.h"

namespace allot {

// For each quota of the overview whose reserve is in use: the workloads under it that have more pods than they want.
// The one that has had them longest comes first.
std::vector<Overview::ReserveHolder> find_reserve_holders(const Judge& judge, const LoadedSource& loaded,
                                                          const Forecaster& forecaster, const Overview& overview);

}  // namespace allot
