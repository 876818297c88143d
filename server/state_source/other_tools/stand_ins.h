#pragma once

#include <set>
#include <string>

#include "server/state_source/other_tools/converter.h"
#include "server/state_source/source.h"

namespace allot {

// Converts the other tools' quotas, with those that `scope` plans, and stores the ClusterQuotas that stand in for them.
// For those that bear on `scope`, a note goes to `loaded.gaps`, and each limit that is left out to `loaded.not_judged`.
// It does nothing for the empty scope of `serve`, which enforces only allot's own quotas.
void add_stand_ins(Converter& converter, const SourceScope& scope, State& state, LoadedSource& loaded);

}  // namespace allot
