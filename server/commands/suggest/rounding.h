#pragma once

#include "admission/values/quantity.h"

namespace allot {

// The roundest amount from `amount` to a tenth above it, such as 2500m, 12Gi or 40.
enum class Unit { count, cores, bytes };
Quantity round_up_nicely(const Quantity& amount, Unit unit);

// Rounded up to the unit's least step.
Quantity percent_of(const Quantity& amount, std::int64_t percent, Unit unit);

}  // namespace allot
