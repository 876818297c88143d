#pragma once

#include "server/state_source/source.h"

namespace allot {

// Reads the cluster that `source` names into `state`, once, as far as this user may. Throws BadInput.
LoadedSource take_snapshot(const Source& source, const SourceScope& scope, State& state, WallTime now);

}  // namespace allot
