#include "server/commands/check/hook_step.h"

#include <algorithm>

#include "admission/base/text.h"
#include "quota/forecast/rollout/plan.h"
#include "server/commands/check/release.h"

namespace allot {
namespace {

// Helm deletes the last run's object first, and its pods go with it.
void remove_hook(Judge& judge, const Entry& hook) {
  remove_with_dependents(judge.state, judge.owners, Finding::Subject::of(*hook.object));
}

void store_finished(State& state, const Outcome& outcome) {
  const auto put_pod = [&](Pod pod) {
    pod.finished = true;
    state.put(std::make_shared<Pod>(std::move(pod)));
  };
  const auto* job = as<Workload>(outcome.object);
  if (const auto* pod = as<Pod>(outcome.object)) return put_pod(*pod);
  if (job == nullptr || job->type != Workload::Type::job || !outcome.forecast->plan) return state.put(outcome.object);
  auto finished = std::make_shared<Workload>(*job);
  finished->finished = true;
  state.put(std::move(finished));
  Pod pods = outcome.forecast->plan->model.pod;
  pods.name = forecasting::assumed_name_prefix(*job);
  pods.copies = static_cast<std::int32_t>(outcome.forecast->plan->leftovers.runs);
  if (!outcome.has_error()) put_pod(std::move(pods));
}

// Helm waits for a hook, so a hook may wait only for other Jobs.
void judge_waits(Forecast& forecast, const Hook& hook) {
  std::erase_if(forecast.findings,
                [&](const Finding& one) { return one.rule == Rule::pods_wait && forecast.gets_a_turn; });
  for (Finding& finding : forecast.findings) {
    if (finding.rule != Rule::pods_wait && finding.rule != Rule::pods_do_not_fit) continue;
    finding.rule = Rule::hook_does_not_fit;
    finding.severity = Severity::error;
    std::string& text = finding.message;
    if (const std::size_t at = text.find(will_wait); at != std::string::npos) text.erase(at, will_wait.size());
    text.insert(0, "Helm would wait in vain for this " + join(hook.events, ",") + " hook: ");
  }
}

void soften(Outcome& outcome) {
  for (Finding& error : outcome.errors) error.message.insert(0, "`helm test` would fail: ");
  append(outcome.warnings, std::exchange(outcome.errors, {}));
  if (outcome.forecast)
    for (Finding& finding : outcome.forecast->findings) outcome.warnings.push_back(std::move(finding));
  outcome.forecast.reset();
}

}  // namespace

void run_hooks(std::vector<const Entry*> hooks, Hook::Phase phase, Judge& judge, const Forecaster& forecaster,
               std::deque<Outcome>& outcomes) {
  std::stable_sort(hooks.begin(), hooks.end(), [](const Entry* a, const Entry* b) {
    return std::tie(a->hook.weight, a->object->name) < std::tie(b->hook.weight, b->object->name);
  });
  const bool is_test = phase == Hook::Phase::test;
  for (const Entry* entry : hooks) {
    if (!is_test) remove_hook(judge, *entry);
    Outcome outcome = try_entry(*entry, judge).second;
    if (const auto* workload = as<Workload>(outcome.object))
      judge_waits(outcome.forecast.emplace(forecaster.forecast(*workload)), entry->hook);
    if (is_test)
      soften(outcome);
    else if (outcome.admitted)
      store_finished(judge.state, outcome);
    outcomes.push_back(std::move(outcome));
  }
  for (const Entry* entry : hooks)
    if (!is_test && entry->hook.is_deleted_on_success) remove_hook(judge, *entry);
}

}  // namespace allot
