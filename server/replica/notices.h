#pragma once

#include "server/judge/judge.h"

namespace allot {

// From now on, logs the changes in the cluster that move usage or room with no review to explain it.
void log_notices(Judge& judge);

}  // namespace allot
