#include "server/state_source/source.h"

#include "server/state_source/load.h"
#include "server/state_source/snapshot.h"

namespace allot {

LoadedSource load_source(const Source& source, const SourceScope& scope, Judge& judge, WallTime now) {
  LoadedSource loaded;
  judge.load(now, [&] {
    if (source.state.empty())
      loaded = take_snapshot(source, scope, judge.state, now);
    else
      load_state(source.state, judge.state, now, loaded.catalog);
  });
  return loaded;
}

}  // namespace allot
