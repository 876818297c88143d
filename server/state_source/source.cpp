#include "server/state_source/source.h"

#include "server/state_source/load.h"
#include "server/state_source/snapshot.h"

namespace allot {

LoadedSource load_source(const Source& source, const SourceScope& scope, State& state, WallTime now) {
  if (source.state.empty()) return take_snapshot(source, scope, state, now);
  LoadedSource loaded;
  load_state(source.state, state, now, loaded.catalog);
  return loaded;
}

}  // namespace allot
