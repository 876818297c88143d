#pragma once

#include <string>
#include <vector>

#include "quota/forecast/rollout/progress.h"

namespace allot::forecasting {

using Reasons = std::vector<Forecast::Finding>;

// "3 of 5 replicas fit".
std::string say_fit(const Plan& plan, std::int64_t fit);
// "quota q has 1 of 4 free".
std::string say_free(const Budget::Line& line, const Quantity& used);

// Each reason has only its message, its quota and its raise. `demands` say what to raise each limit to.

// Why `outcome` is not complete, each with its fix.
Reasons say_why_short(const Plan& plan, const Walk& outcome, std::optional<std::size_t> no_first,
                      const std::vector<Demand>& demands);
// Why a rollout that has room for its end state does not get there. `outcome` is that of `course`.
Forecast::Finding say_why_stuck(const Plan& plan, const Course& course, const Walk& outcome,
                                const std::vector<Demand>& demands);
// Why a Job or a CronJob stops once it has left enough behind.
Forecast::Finding say_why_it_stops(const Plan& plan, std::size_t line, const std::vector<Demand>& demands);

// The demands of something that is not under way, for `need`.
std::vector<Demand> demands_for(const Plan& plan, const Amounts& need);

// Completes a reason as a finding about the workload.
Forecast::Finding finding_of(const Plan& plan, Severity severity, Rule rule, const std::string& head,
                             Forecast::Finding reason = {});

}  // namespace allot::forecasting
