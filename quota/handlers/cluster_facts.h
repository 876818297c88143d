#pragma once

#include <functional>

#include "limits/volumes.h"
#include "quota/charge/settings.h"
#include "quota/handlers/owners.h"
#include "quota/ledger/draft.h"
#include "quota/view/quota_view.h"

namespace allot {

// All that advice and forecasts read. In the webhook it is an excerpt, which needs no lock.
struct ClusterFacts {
  const State& state;
  const QuotaSettings& settings;
  const HeldBackSlots& held_back_slots;
  const Owners& owners;
  std::function<std::vector<QuotaView>(std::string_view ns)> views;
  std::function<Reach(const Quota&)> reach;
  const WallTime& now;
  // For the write of a share: the path from the share that it divides, whose holders are all its members. Nothing if
  // that is a ClusterQuota, or has no floor to hand on.
  std::function<std::optional<QuotaView>(const Quota&)> divided_share;
  // For the write of a Namespace: its ClusterQuotas by its new labels, with nothing as its own usage.
  std::function<std::vector<QuotaView>(const Labels&)> views_by_labels;
};

}  // namespace allot
