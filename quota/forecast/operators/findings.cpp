#include "quota/forecast/operators/findings.h"

#include <fmt/core.h>

#include <algorithm>

#include "admission/base/text.h"
#include "quota/forecast/messages/wording.h"

namespace allot::forecasting {
namespace {

constexpr std::size_t max_phrases_told = 4;

Batch batch_with_claims(const Plan& plan, const ModelPod& model, std::int64_t count) {
  return {count, model.cost_with_lasting_claims(plan.budget)};
}

// `outcome` has a refusal. The reason about room comes after those about faults.
Finding lack_of_room(const Plan& plan, const PodsMade& outcome) {
  return say_why_short(plan, outcome, std::nullopt, demands_for(plan, outcome.need)).back();
}

// The group of the first pod that is not made.
const PodGroup& first_short_group(const Plan& plan, std::int64_t made) {
  const PodChanges changes = plan.settling();
  for (const Batch& batch : changes.arriving) {
    if (made < batch.count) return group_at(plan.workload, batch.group);
    made -= batch.count;
  }
  return group_at(plan.workload, 0);
}

// A workload that ends only has to wait if it fits once other pods have ended. Its own pods can run one after another,
// unless they need each other.
bool has_only_to_wait(const Plan& plan) {
  if (!plan.workload.custom->ends || !plan.faults.empty()) return false;
  const Amounts of_others_that_end = positive_part(plus(plan.others.may_end, plan.stored.usage, -1));
  PodChanges at_once = plan.settling();
  add_times(at_once.staying, of_others_that_end, -1);
  const std::vector<Batch> all = at_once.arriving;
  std::erase_if(at_once.arriving, [&](const Batch& batch) {
    const PodGroup& group = group_at(plan.workload, batch.group);
    return !group.together && !group.only_claims;
  });
  const Amounts beside_those = plus_all(at_once.staying, at_once.arriving);
  const auto fits_in_turns = [&](const Batch& batch) {
    const PodGroup& group = group_at(plan.workload, batch.group);
    return batch.count == 0 || group.together || group.only_claims ||
           make_pods(plan.budget, {.staying = beside_those, .arriving = {{1, batch.cost}}}).complete;
  };
  return make_pods(plan.budget, at_once).complete && std::all_of(all.begin(), all.end(), fits_in_turns);
}

void explain_shortfall(const Plan& plan, const Progress& progress, Forecast& forecast) {
  if (!progress.settled.refusal || forecast.findings.empty()) return;
  const PodGroup& group = first_short_group(plan, progress.settled.made);
  Finding& finding = forecast.findings.back();
  if (!plan.more_models.empty() && !group.name.empty())
    finding.message += fmt::format(" The first without room is in the set {}.", group.name);
  if (group.together) finding.message += " Its pods need each other, so all must fit.";
  if (!has_only_to_wait(plan)) return;
  finding.message += " They will wait for other pods to end.";
  finding.severity = Severity::warning;
  finding.rule = Rule::pods_wait;
}

// A helper needs its room before the workload's own pods start, or beside them. None of them starts without it.
void add_helpers(const Plan& plan, const OperatorPlan& operators, Forecast& forecast) {
  const std::vector<PodGroup>& groups = plan.workload.custom->helpers;
  for (std::size_t index = 0; index < operators.helpers.size(); ++index) {
    const ModelPod& model = operators.helpers[index];
    const std::string head =
        fmt::format("its {} {} cannot start: ", groups[index].name, groups[index].count == 1 ? "pod" : "pods");
    const auto refuse = [&](Finding reason) {
      forecast.findings.push_back(finding_of(plan, Severity::error, Rule::pods_do_not_fit, head, std::move(reason)));
    };
    for (const std::string& fault : model.faults) refuse({.message = fault});
    if (!model.faults.empty()) forecast.fit = plan.stored.kept;
    if (forecast.has_error()) continue;
    PodChanges changes = groups[index].runs_first ? PodChanges{.staying = plan.others.lasting} : plan.settling();
    changes.arriving.push_back(batch_with_claims(plan, model, groups[index].count));
    if (const PodsMade outcome = make_pods(plan.budget, changes); outcome.refusal) refuse(lack_of_room(plan, outcome));
  }
}

void add_maxima(const Plan& plan, Forecast& forecast) {
  PodChanges changes = plan.settling();
  std::int64_t most = plan.wanted.pods;
  for (std::size_t index = 0; index <= plan.more_models.size(); ++index) {
    const PodGroup& group = group_at(plan.workload, index);
    const std::int64_t more = std::max(group.most - group.count, 0);
    changes.arriving.push_back(batch_with_claims(plan, plan.model_of(index), more));
    most += more;
  }
  if (const PodsMade outcome = make_pods(plan.budget, changes); outcome.refusal)
    forecast.findings.push_back(finding_of(plan, Severity::warning, Rule::autoscaler_maximum,
                                           fmt::format("{} of the {} replicas that its autoscaler may ask for fit: ",
                                                       plan.stored.kept + outcome.made, most),
                                           lack_of_room(plan, outcome)));
}

// Whatever else has ended by then, pods that need each other cannot run in less than their sum.
void add_suspended(const Plan& plan, const OperatorPlan& operators, Forecast& forecast) {
  const std::vector<PodGroup>& groups = plan.workload.custom->suspended;
  Amounts together = plan.budget.nothing();
  Amounts need = together;
  for (std::size_t index = 0; index < groups.size(); ++index) {
    const Amounts each = batch_with_claims(plan, operators.suspended[index], 1).cost;
    if (groups[index].together || !groups[index].ends) add_times(together, each, groups[index].count);
    for (std::size_t line = 0; line < need.size(); ++line)
      need[line] = std::max({need[line], each[line], together[line]});
  }
  for (std::size_t line = 0; line < need.size(); ++line) {
    if (!plan.budget.exceeds(line, need)) continue;
    const Budget::Line& limit = plan.budget.lines()[line];
    const std::string reason =
        fmt::format("it needs at least {}={}, more than the {} that {} allows in all.", limit.key,
                    need[line].to_string(), limit.hard.to_string(), limit.quota->short_title());
    forecast.findings.push_back(finding_of(plan, Severity::warning, Rule::cannot_resume,
                                           "it is suspended, and could never run: ", reason_about(limit, reason)));
    return;
  }
}

}  // namespace

void add_operator_findings(const Plan& plan, const OperatorPlan& operators, const Progress& progress,
                           Forecast& forecast) {
  const CustomWorkload& custom = *plan.workload.custom;
  if (!custom.scripted) return;
  explain_shortfall(plan, progress, forecast);
  add_helpers(plan, operators, forecast);
  if (progress.is_complete() && !forecast.has_error()) add_maxima(plan, forecast);
  add_suspended(plan, operators, forecast);
  if (!custom.unknown.empty() && !plan.budget.lines().empty())
    forecast.findings.push_back(finding_of(
        plan, Severity::warning, Rule::size_unknown,
        fmt::format("size unknown, so not all of it is counted: {}.", join_some(custom.unknown, max_phrases_told))));
}

std::vector<std::string> what_may_be_added(const Forecast& forecast) {
  if (!forecast.plan || !forecast.plan->workload.custom) return {};
  return forecast.plan->workload.custom->at_least;
}

Findings description_failure(const Workload& workload) {
  if (!workload.custom || workload.custom->failure.empty()) return {};
  Finding finding{Rule::not_judged, "it is not judged, since " + workload.custom->failure,
                  Finding::Subject::of(workload)};
  finding.severity = Severity::warning;
  return {finding};
}

}  // namespace allot::forecasting
