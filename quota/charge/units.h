#pragma once

#include "quota/charge/charge.h"

namespace allot {

// What one object uses of a unit, if it is charged to `pools`. A pod that may reach several priced pools pays for the
// dearest alone if no node can be in two of them, and otherwise for all. So binding a pod never raises what it pays.
Quantity measure_unit(const Charge& charge, const Meter& unit, PoolSet pools);

}  // namespace allot
