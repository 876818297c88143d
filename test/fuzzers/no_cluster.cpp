#include "admission/base/bad_input.h"
#include "server/state_source/cluster_reader.h"

namespace allot {

LoadedSource read_cluster(const Source& /*source*/, const SourceScope& /*scope*/, Judge& /*judge*/, WallTime /*now*/) {
  throw BadInput("the fuzzers read only files");
}

}  // namespace allot
