#include "server/commands/check/hook_step.h"

#include <fmt/core.h>

#include <algorithm>

#include "admission/base/text.h"
#include "quota/forecast/rollout/plan.h"
#include "server/commands/check/leavers.h"

namespace allot {
namespace {

void remove_hook(Judge& judge, const Entry& hook) {
  remove_with_dependents(judge.state, judge.owners, Finding::Subject::of(*hook.object));
}

bool is_job(const Workload* workload) { return workload != nullptr && workload->type == Workload::Type::job; }

// The pods of a Job and a Pod end. Those of any other workload stay.
void store_hook(State& state, Forecaster& forecaster, Outcome& outcome) {
  const auto put_finished = [&](Pod pod) {
    pod.finished = true;
    state.put(std::make_shared<Pod>(std::move(pod)));
  };
  const auto* workload = as<Workload>(outcome.object);
  if (const auto* pod = as<Pod>(outcome.object)) return put_finished(*pod);
  if (workload == nullptr || !outcome.forecast->plan) return state.put(outcome.object);
  if (!is_job(workload)) return forecaster.assume(state, *workload, *outcome.forecast);
  auto finished = std::make_shared<Workload>(*workload);
  finished->finished = true;
  state.put(std::move(finished));
  Pod pods = outcome.forecast->plan->model.pod;
  pods.name = forecasting::assumed_name_prefix(*workload);
  pods.copies = static_cast<std::int32_t>(outcome.forecast->plan->leftovers.runs);
  if (!outcome.has_error() && pods.copies > 0) put_finished(std::move(pods));
}

// The tool waits for a hook, so a hook may wait only for other Jobs.
void judge_waits(Forecast& forecast, const Entry& entry) {
  std::erase_if(forecast.findings,
                [&](const Finding& one) { return one.rule == Rule::pods_wait && forecast.gets_a_turn; });
  const std::string waiting =
      entry.hook ? fmt::format("{} would wait in vain for this {} hook: ", entry.hook.runner(), entry.hook.title())
                 : fmt::format("Argo CD would wait in vain for this Job of wave {}: ", entry.wave.value_or(0));
  for (Finding& finding : forecast.findings) {
    if (finding.rule != Rule::pods_wait && finding.rule != Rule::pods_do_not_fit) continue;
    finding.rule = entry.hook ? Rule::hook_does_not_fit : Rule::pods_do_not_fit;
    finding.severity = Severity::error;
    std::string& text = finding.message;
    if (const std::size_t at = text.find(will_wait); at != std::string::npos) text.erase(at, will_wait.size());
    text.insert(0, waiting);
  }
}

// Helm 4 and Argo CD apply the hook over its leftover, and Helm 3 refuses to.
void report_leftover(Outcome& outcome) {
  const Entry& entry = *outcome.entry;
  const std::string advice = fmt::format("Add {} to its hook-delete-policy.",
                                         entry.hook.is_of_argo_cd ? "BeforeHookCreation" : "before-hook-creation");
  const std::string start = "the hook of an earlier run is still stored, and is not deleted first";
  if (entry.is_refused())
    outcome.errors.push_back(
        {Rule::leftover_hook, fmt::format("{}, so {} would fail on it. {}", start, entry.hook.runner(), advice)});
  else
    outcome.warnings.push_back(
        {Rule::leftover_hook, fmt::format("{}, so it is not made anew{}. {}", start,
                                          entry.hook.is_of_argo_cd ? "" : ", and Helm 3 fails on it", advice)});
}

void soften(Outcome& outcome) {
  for (Finding& error : outcome.errors) error.message.insert(0, "`helm test` would fail: ");
  append(outcome.warnings, std::exchange(outcome.errors, {}));
  if (outcome.forecast)
    for (Finding& finding : outcome.forecast->findings) outcome.warnings.push_back(std::move(finding));
  outcome.forecast.reset();
}

}  // namespace

void run_hooks(std::vector<const Entry*> hooks, Hook::Phase phase, Judge& judge, Forecaster& forecaster,
               std::deque<Outcome>& outcomes) {
  std::stable_sort(hooks.begin(), hooks.end(), [](const Entry* a, const Entry* b) {
    return std::tie(a->hook.weight, a->object->name) < std::tie(b->hook.weight, b->object->name);
  });
  const bool is_test = phase == Hook::Phase::test;
  for (const Entry* entry : hooks) {
    if (entry->hook && entry->hook.replaces_leftover && !is_test) remove_hook(judge, *entry);
    const bool has_leftover = entry->hook && !is_test && entry->stored_in(judge.state) != nullptr;
    Outcome outcome = try_entry(*entry, judge).second;
    if (has_leftover) report_leftover(outcome);
    if (const auto* workload = as<Workload>(outcome.object)) {
      outcome.forecast = forecaster.forecast(*workload);
      // Argo CD waits until any hook is healthy, and Helm only for a Job.
      if (is_job(workload) || (entry->hook.is_of_argo_cd && !workload->is_batch()))
        judge_waits(*outcome.forecast, *entry);
    }
    if (is_test)
      soften(outcome);
    else if (outcome.admitted)
      store_hook(judge.state, forecaster, outcome);
    outcomes.push_back(std::move(outcome));
  }
  for (const Entry* entry : hooks)
    if (!is_test && entry->hook.is_deleted_on_success && !entry->is_refused()) remove_hook(judge, *entry);
}

}  // namespace allot
