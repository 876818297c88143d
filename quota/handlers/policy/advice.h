#pragma once

#include "admission/review.h"
#include "admission/state.h"
#include "admission/verdict.h"

namespace allot {

// Warns of amounts, quota keys and labels that are legal but surely mistaken. It never denies, and an update hears
// only of the mistakes that it brings.
Verdict advise(const State& state, const Review& review);

}  // namespace allot
