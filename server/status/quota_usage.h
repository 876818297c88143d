#pragma once

#include "server/state_source/source.h"
#include "server/status/overview.h"

namespace allot {

// What is used of one quota or share, and by whom. A count that may lack objects is never given as the whole.
Overview::QuotaUsage survey_quota(const Judge& judge, const LoadedSource& loaded, const Account& account,
                                  const Tier& tier, std::size_t most_users);

}  // namespace allot
