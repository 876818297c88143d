#pragma once

#include "admission/base/time.h"

namespace allot {

// CLOCK_BOOTTIME, which keeps counting while the machine is suspended.
Instant boot_now();
WallTime wall_now();

}  // namespace allot
