#pragma once

#include "server/https/host_port.h"
#include "server/system/task.h"

namespace allot {

// Where other replicas reach one that listens on `listening`. If that means every address, it is the one from which
// this machine reaches `api_server`, which in a pod is the pod's.
Task<HostPort> reachable_address(HostPort listening, const HostPort& api_server);

}  // namespace allot
