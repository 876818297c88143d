#pragma once

#include <functional>

#include "limits/volumes.h"
#include "quota/charge/settings.h"
#include "quota/handlers/owners.h"
#include "quota/ledger/draft.h"

namespace allot {

// All that advice and forecasts read. In the webhook it is an excerpt, which needs no lock.
struct ClusterFacts {
  const State& state;
  const QuotaSettings& settings;
  const HeldBackSlots& held_back_slots;
  const Owners& owners;
  std::function<std::vector<Standing>(std::string_view ns)> standings;
  std::function<Reach(const Quota&)> reach;
  const WallTime& now;
  const int& minor_version;
};

}  // namespace allot
