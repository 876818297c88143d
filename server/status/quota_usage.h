#pragma once

#include "quota/totals.h"
#include "server/state_source/source.h"
#include "server/status/overview.h"

namespace allot {

// What is used of one quota, and by whom. A count that may lack objects is never given as the whole.
Overview::QuotaUsage survey_quota(const State& state, const LoadedSource& loaded, const Account& account);

// Whether the status of a ClusterQuota names `ns` among its members.
bool reports_member(const Quota& quota, std::string_view ns);

}  // namespace allot
