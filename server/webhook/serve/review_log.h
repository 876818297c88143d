#pragma once

#include "admission/review.h"
#include "admission/verdict.h"

namespace allot {

// One line: at info level for a write that was refused, or would have been, and at debug level for any other.
void log_verdict(const Review& review, const Verdict& verdict);

}  // namespace allot
