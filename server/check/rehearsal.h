#pragma once

#include "server/check/bundle.h"
#include "server/check/report.h"
#include "server/judge/judge.h"

namespace allot {

enum class Rehearse { all, all_but_policy };

// Applies the bundle to the judge's state, as a cluster would, and reports the findings and the forecasts. What is
// refused is not stored, and so takes no room from the rest.
Report rehearse(const Bundle& bundle, const PodClasses& classes, Judge& judge, Rehearse what = Rehearse::all);

}  // namespace allot
