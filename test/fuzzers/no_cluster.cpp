#include "admission/base/bad_input.h"
#include "server/state_source/cluster_reader.h"
#include "server/state_source/cluster_session.h"
#include "server/system/subprocess.h"

namespace allot {

LoadedSource read_cluster(const Source& /*source*/, const SourceScope& /*scope*/, Judge& /*judge*/, WallTime /*now*/) {
  throw BadInput("the fuzzers read only files");
}

bool ClusterSession::list(const std::string& /*path*/, bool /*metadata_only*/,
                          const std::function<void(const Field&)>& /*on_item*/,
                          const std::function<void()>& /*on_restart*/) {
  throw BadInput("the fuzzers read only files");
}

bool ClusterSession::serves_group(std::string_view /*group*/) { throw BadInput("the fuzzers read only files"); }

CommandResult run_command(const Command& /*command*/, Duration /*limit*/, const std::stop_token& /*stop*/) {
  return {.ending = CommandResult::Ending::not_found, .cause = "the fuzzers run no program"};
}

}  // namespace allot
