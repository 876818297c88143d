#pragma once

#include <string>
#include <vector>

#include "quota/forecast/rollout/progress.h"

namespace allot::forecasting {

// "3 of 5 replicas fit".
std::string say_fit(const Plan& plan, std::int64_t fit);
// "quota q has 1 of 4 free".
std::string say_free(const Budget::Line& line, const Quantity& used);

// A reason is a Finding with only its message, its quota and its raise. `demands` say what to raise each limit to.
Finding reason_about(const Budget::Line& line, std::string message);

// Why `outcome` is not complete, each with its fix. `waits` is for a Job whose turn will come.
Findings say_why_short(const Plan& plan, const PodsMade& outcome, std::optional<std::size_t> prerequisite_refused_by,
                       const std::vector<Demand>& demands, bool waits = false);
// Why a rollout that has room for its end state does not get there. `outcome` is that of `changes`.
Finding say_why_stuck(const Plan& plan, const PodChanges& changes, const PodsMade& outcome,
                      const std::vector<Demand>& demands);
// Why a Job or a CronJob stops once it has left enough behind.
Finding say_why_it_stops(const Plan& plan, std::size_t line, const std::vector<Demand>& demands);

// The demands of a change that may come later, such as the next rollout, which needs `need` as each limit's `hard`.
std::vector<Demand> demands_for(const Plan& plan, const Amounts& need);

// Completes a reason as a finding about the workload.
Finding finding_of(const Plan& plan, Severity severity, Rule rule, const std::string& head, Finding reason = {});

}  // namespace allot::forecasting
