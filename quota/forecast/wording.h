#pragma once

#include <string>
#include <vector>

#include "quota/forecast/plan.h"

namespace allot::forecasting {

// "3 of 5 replicas fit".
std::string say_fit(const Plan& plan, std::int64_t fit);

// Why `outcome` is not complete, each with its fix. `need` is the `hard` to ask for.
std::vector<std::string> say_why_short(const Plan& plan, const Walk& outcome, const Amounts& need);

// Why a rollout that has room for its end state does not get there. `outcome` is that of `course`.
std::string say_why_stuck(const Plan& plan, const Course& course, const Walk& outcome);

}  // namespace allot::forecasting
