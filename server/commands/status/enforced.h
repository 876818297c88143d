#pragma once

#include "server/commands/status/overview.h"
#include "server/state_source/source.h"

namespace allot {

// Adds what allot last wrote about a ClusterQuota or a share, and whether a running allot keeps that up.
void add_enforcement(const Quota& quota, const Quota& root, const LoadedSource& loaded, WallTime now,
                     Overview::QuotaUsage& usage);

}  // namespace allot
