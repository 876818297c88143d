#pragma once

#include "server/state_source/source.h"

namespace allot {

// Reads the cluster that `source` names into the judge's state, once, as far as this user may. Throws BadInput.
LoadedSource read_cluster(const Source& source, const SourceScope& scope, Judge& judge, WallTime now);

// Whether allot reads it only to forecast, unless a quota counts it.
bool is_only_for_forecasts(std::string_view resource);

}  // namespace allot
