#include "server/judge/advisers.h"

#include "admission/kinds/cluster/namespace.h"
#include "limits/limit_range.h"
#include "limits/priority.h"
#include "quota/forecast/handler.h"
#include "quota/handlers/policy/advice.h"
#include "quota/handlers/policy/loopholes.h"
#include "quota/handlers/policy/shares.h"

namespace allot {
namespace {

// What only advice reads may be newer than allot, and is no reason to refuse.
Verdict judge_input(const Review& review) {
  if (!review.fault || !review.is_write()) return Verdict::allow();
  if (!review.object) return Verdict::deny({{Rule::unreadable, *review.fault}}, 400, "BadRequest");
  return Verdict::warn({{Rule::not_judged, "allot cannot read this, so it gives no advice: " + *review.fault,
                         Finding::Subject::of(*review.object)}});
}

}  // namespace

// Advice comes early, since it may explain a denial.
std::vector<Handler> list_advisers(const ClusterFacts& facts) {
  return {
      {"input", [](const Review& review, const Context&) { return judge_input(review); }},
      {"advice",
       [&facts](const Review& review, const Context& context) {
         Verdict verdict = advise(facts.state, review);
         // A pod's review must be quick, and its workload has been told.
         if (context.thorough || needs_forecast(review)) append(verdict.warnings, find_loopholes(facts, review));
         return verdict;
       }},
      {"priority",
       [&facts](const Review& review, const Context&) { return judge_priority_levels(facts.state, review); }},
      {"limitrange",
       [&facts](const Review& review, const Context&) { return judge_limit_ranges(facts.state, review); }},
      {"shares", [&facts](const Review& review,
                          const Context& context) { return judge_division(facts, review, context.rights); }},
      {"forecast",
       [&facts](const Review& review, const Context& context) {
         // `check` asks for whole forecasts, with their figures.
         return context.thorough && !review.is_policy() ? Verdict::allow() : judge_forecast(facts, review);
       }},
  };
}

Mode mode_for(const State& state, const JudgeSettings& settings, const Review& review) {
  // A namespace's label can make the guard on its own labels stricter, never softer.
  if (review.resource == Namespace::resource_name)
    return std::min(settings.mode, mode_of(state, review.name, settings.mode));
  return mode_of(state, review.ns, settings.mode);
}

}  // namespace allot
