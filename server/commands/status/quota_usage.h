#pragma once

#include "server/commands/status/overview.h"
#include "server/state_source/source.h"

namespace allot {

// What is used of one quota or share, and by whom. A count that may lack objects is never given as the whole.
Overview::QuotaUsage survey_quota(const Judge& judge, const LoadedSource& loaded, const Account& account,
                                  const Level& level, std::size_t most_users);

// A share by its status alone, for a lead who may not read its ClusterQuota. It has no lines if that cannot be read.
Overview::QuotaUsage reported_share(const std::shared_ptr<const Quota>& share);

}  // namespace allot
