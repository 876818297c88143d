#pragma once

#include "server/kube/client.h"
#include "server/replica/live.h"

namespace allot {

// `--resource-quota auto`, as a chore's step: defers ResourceQuota to the API server only while that server's
// metrics prove its own plugin on. No API object says so.
Duration probe_quota_plugin(Live& live, Client& client);

}  // namespace allot
