#include "server/replica/replica.h"

#include "admission/objects/kinds.h"
#include "server/replica/chore.h"
#include "server/replica/notices.h"
#include "server/replica/plugin_probe.h"
#include "server/replica/settler.h"
#include "server/replica/status_writer.h"
#include "server/system/clock.h"
#include "server/system/log.h"

namespace allot {

Replica::Replica(Live& live, ApiServer& server, const ElectionOptions& options, bool probe_plugin)
    : live_(live), server_(server), election_(live, options), counted_(live, server) {
  {
    const std::scoped_lock lock(live_.mutex);
    log_notices(live_.judge);
  }
  // Nothing counts as synced until every informer exists.
  const auto set_plugin_known = [&](bool known) {
    const std::scoped_lock lock(live_.mutex);
    live_.plugin_known = known;
  };
  set_plugin_known(false);
  for (const Kind& kind : always_watched_kinds())
    informers_.push_back(std::make_unique<Informer>(live, server, std::string(kind.resource)));
  set_plugin_known(!probe_plugin);

  if (probe_plugin)
    chores_.push_back(start_chore(server, "tell whether the ResourceQuota plugin is on",
                                  [this](Client& client) { return probe_quota_plugin(live_, client); }));
  chores_.push_back(start_chore(server, "look up an overdue reservation", Settler(live, options.commit_window)));
  chores_.push_back(start_chore(server, "write a quota's status", StatusWriter(live)));
  chores_.push_back(start_chore(server, "start a watch", [this](Client& /*client*/) {
    counted_.reconcile();
    const std::scoped_lock lock(live_.mutex);
    live_.judge.state.advance_to(wall_now());
    live_.reassess(boot_now());
    return std::chrono::milliseconds(100);
  }));
  electing_ = start_election();
}

Replica::~Replica() {
  electing_ = {};
  chores_.clear();
  for (const auto& informer : informers_) informer->request_stop();
}

std::jthread Replica::start_election() {
  return start_chore(server_, "keep the Lease", [this](Client& client) { return election_.step(client); });
}

void Replica::hand_over() {
  election_.stand_down();
  electing_ = {};
  try {
    Client client(server_);
    election_.hand_over(client);
  } catch (const std::exception& error) {
    log::warn("cannot hand over the Lease, so the next owner waits as after a crash: {}", error.what());
    return;
  }
  electing_ = start_election();
}

}  // namespace allot
