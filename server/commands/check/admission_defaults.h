#pragma once

#include <string>
#include <vector>

#include "admission/review.h"
#include "admission/state.h"
#include "server/commands/check/input/bundle.h"

namespace allot {

// A manifest on its way through the API server, up to the point where a validating webhook would see it.
struct Submission {
  Review review;
  Findings faults;  // Why the API server would refuse it before that.
};

// Applies what the API server and its mutating plugins would: sidecars, LimitRange defaults, the default classes and
// overhead.
Submission submit(const Entry& entry, const State& state);

}  // namespace allot
