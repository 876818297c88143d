#include "quota/forecast/messages/assessment.h"

#include <fmt/core.h>

#include <algorithm>

#include "admission/base/text.h"
#include "quota/forecast/messages/hours.h"
#include "quota/forecast/messages/raises.h"
#include "quota/forecast/messages/wording.h"
#include "quota/forecast/model/companions.h"
#include "quota/forecast/operators/findings.h"

namespace allot::forecasting {
namespace {

bool meets_a_quota(const Plan& plan) {
  for (std::size_t line = 0; line < plan.cost.size(); ++line)
    if (plan.budget.lines()[line].quota != nullptr && plan.cost[line].is_positive()) return true;
  return false;
}

// The gauges under which `amounts` has anything.
ResourceList measured(const Plan& plan, const Amounts& amounts) {
  std::vector<ResourceList::Entry> entries;
  for (std::size_t line = 0; line < amounts.size(); ++line)
    if (!plan.budget.lines()[line].quota && amounts[line].is_positive())
      entries.push_back({plan.budget.lines()[line].key, plan.cost[line].is_zero()
                                                            ? amounts[line]
                                                            : amounts[line].in_format(plan.cost[line].format())});
  return ResourceList(std::move(entries));
}

// The least `hard` under which a workload with no neighbours gets a pod: that of its group, beside the reserve.
Amounts room_to_start(const Plan& plan) {
  Amounts room =
      plus(plan.cost, seen_by_groups(plan.budget, plan.cost), std::max<std::int64_t>(plan.own_part_of_group - 1, 0));
  for (std::size_t line = 0; line < room.size(); ++line)
    if (room[line].is_positive()) room[line] += plan.budget.lines()[line].reserve;
  return room;
}

PodsMade make_first_pod(const Plan& plan, const Amounts& beside) {
  return make_pods(plan.budget,
                   {.staying = beside, .arriving = {{1, plan.cost}}, .group_size = plan.own_part_of_group});
}

Amounts held_for_good(const Plan& plan) {
  return positive_part(plus(plus(plan.others.lasting, plan.others.of_jobs, -1), plan.others.may_end, -1));
}

std::string say_no_turn(const Plan& plan) {
  const bool is_race = make_first_pod(plan, plus(held_for_good(plan), plan.others.contested, -1)).complete;
  return is_race ? " No turn will come, unless it gets to the room before others do."
                 : " What holds that room does not end, so no turn will come.";
}

}  // namespace

bool could_run_alone(const Plan& plan) {
  if (!plan.workload.is_batch() || !plan.faults.empty()) return false;
  const Amounts first_pods = room_to_start(plan);
  // A CronJob's new Job cannot wait for a count of Jobs to fall, since finished Jobs count too.
  const Amounts lasting = plus(plus(plan.others.lasting, plan.others.of_jobs, -1), plan.prerequisite.cost);
  for (std::size_t line = 0; line < plan.cost.size(); ++line)
    if (plan.budget.exceeds(line, first_pods) ||
        (plan.prerequisite.cost[line].is_positive() && plan.budget.exceeds(line, lasting)))
      return false;
  return true;
}

bool only_waits(const Plan& plan) {
  if (!could_run_alone(plan)) return false;
  return plan.stored.kept > 0 || make_first_pod(plan, held_for_good(plan)).complete;
}

CompanionForecast forecast_companions(const ClusterFacts& facts, const Policy& policy, const Review& review) {
  const Budget budget(facts, policy, review.ns, true);
  CompanionForecast result;
  Amounts used = budget.used();
  for (ObjectPtr& companion : companions_of(facts.state, review)) {
    const Amounts cost = budget.cost(*companion);
    const PodsMade outcome = make_pods(budget, {.staying = used, .arriving = {{1, cost}}});
    if (outcome.complete) {
      add_times(used, cost, 1);
      result.fitting.push_back(std::move(companion));
      continue;
    }
    const std::size_t line = outcome.refusal->line;
    Demand& demand = result.forecast.demands.emplace_back(budget.demand(line, outcome.need[line]));
    demand.unmet = cost[line];
    Finding& finding = result.forecast.findings.emplace_back(reason_about(
        budget.lines()[line], fmt::format("its {} cannot be made: it needs {}={}, and {}. Raise {}.",
                                          kind_of_made_object(*companion), demand.key, cost[line].to_string(),
                                          say_free(budget.lines()[line], used[line]), say_raise({demand}))));
    finding.rule = Rule::exceeded_quota;
    finding.subject = Finding::Subject::of(*review.object);
    finding.raise = {demand};
  }
  return result;
}

Finding stuck_rollout(const Plan& plan, const Progress& progress) {
  const std::int64_t updated = plan.stored.kept + progress.rolled.made;
  const std::string how =
      updated == 0 ? "cannot start" : fmt::format("is stuck at {} of {} replicas", updated, plan.wanted.pods);
  const bool is_race = Progress(plan, plus(plan.budget.nothing(), plan.others.contested, -1)).is_complete();
  return finding_of(plan, Severity::error, Rule::rollout_stuck,
                    fmt::format("rollout {}{}: ", how, is_race ? ", unless it gets to the room before others do" : ""),
                    say_why_stuck(plan, progress.changes, progress.rolled, progress.demands()));
}

Forecast Assessment::forecast() const {
  Forecast forecast{.replicas = plan_.wanted.pods,
                    .fit = plan_.stored.kept + progress_.settled.made,
                    .demands = progress_.demands(),
                    .nodes_unknown = plan_.wanted.nodes_unknown};
  if (plan_.rolls) forecast.rollout = progress_.is_stuck() ? Forecast::Rollout::stuck : Forecast::Rollout::completes;
  if (!progress_.settled.complete) {
    add_shortfall(forecast);
  } else if (progress_.is_stuck()) {
    forecast.findings.push_back(stuck_rollout(plan_, progress_));
  } else if (forecast.replicas > 0) {
    add_waits(forecast);
    add_autoscaler(forecast);
    add_outlook(forecast);
  } else {
    add_autoscaler(forecast);
    add_resumption(forecast);
  }
  add_hours_findings(plan_, plan_.budget.views(), plan_.budget.state(), forecast);
  if (!forecast.has_error()) add_leftovers(forecast);
  if (!forecast.has_error() && forecast.replicas > 0) add_unknowns(forecast);
  append(forecast.findings, plan_.notices);
  if (plan_.workload.custom) add_operator_findings(plan_, plan_.operators, progress_, forecast);
  return forecast;
}

void Assessment::add_shortfall(Forecast& forecast) const {
  std::string head = say_fit(plan_, forecast.fit);
  if (progress_.is_stuck())
    head += plan_.stored.kept + progress_.rolled.made == 0 ? ", and the rollout cannot start"
                                                           : ", and the rollout is stuck";
  const bool waits = only_waits(plan_);
  forecast.gets_a_turn =
      plan_.stored.kept + Progress(plan_, plus(plan_.budget.nothing(), plan_.others.of_jobs, -1)).settled.made > 0;
  const std::string never = !waits && could_run_alone(plan_) ? say_no_turn(plan_) : "";
  const Rule rule = waits                                         ? Rule::pods_wait
                    : plan_.wanted.raised && plan_.faults.empty() ? Rule::autoscaler_minimum
                                                                  : Rule::pods_do_not_fit;
  std::size_t index = 0;
  for (Finding& reason :
       say_why_short(plan_, progress_.settled, progress_.prerequisite_refused_by, forecast.demands, waits)) {
    reason.message += never;
    forecast.findings.push_back(finding_of(plan_, waits ? Severity::warning : Severity::error,
                                           index++ < plan_.model.missing_classes ? Rule::missing_class : rule,
                                           head + ": ", std::move(reason)));
  }
}

void Assessment::add_leftovers(Forecast& forecast) const {
  Amounts need = plus(plus(plan_.others.lasting, plan_.others.of_jobs, -1), plan_.leftovers.cost);
  add_times(need, plan_.others.growth.kept_jobs, 1);
  for (std::size_t line = 0; line < need.size(); ++line)
    if (!plan_.leftovers.cost[line].is_positive()) need[line] = {};
  for (std::size_t line = 0; line < need.size(); ++line) {
    if (!plan_.budget.exceeds(line, need)) continue;
    forecast.findings = {
        finding_of(plan_, Severity::error, Rule::pods_do_not_fit,
                   plan_.workload.type == Workload::Type::job ? "it cannot finish: " : "it will stop running: ",
                   say_why_it_stops(plan_, line, demands_for(plan_, need)))};
    return;
  }
}

// The workload gets all its pods, but only after others have given back what they hold for a while.
void Assessment::add_waits(Forecast& forecast) const {
  if (plan_.workload.is_batch()) return;
  const Progress at_first(plan_, plus(plan_.others.of_jobs, plan_.others.passing));
  const PodsMade& held_up = at_first.settled.complete ? at_first.rolled : at_first.settled;
  if (at_first.is_complete() || !held_up.refusal) return;
  const std::size_t index = held_up.refusal->line;
  const Budget::Line& line = plan_.budget.lines()[index];
  const bool for_jobs = !Progress(plan_, plan_.others.of_jobs).is_complete();
  Finding reason =
      reason_about(line, fmt::format("{} hold {}={} of {}, and will give it back.",
                                     for_jobs ? "Jobs" : "terminating pods and other rollouts", line.key,
                                     (for_jobs ? plan_.others.of_jobs : plan_.others.passing)[index].to_string(),
                                     line.quota->short_title()));
  forecast.findings.push_back(
      finding_of(plan_, Severity::warning, for_jobs ? Rule::pods_wait : Rule::rollout_slow,
                 plan_.rolls ? "its rollout will be slow: " : "some pods will wait: ", std::move(reason)));
}

void Assessment::add_autoscaler(Forecast& forecast) const {
  const Wanted& wanted = plan_.wanted;
  if (wanted.most == 0) return;
  const auto scale_up = [&](const Amounts& others_growth) {
    PodChanges changes = plan_.settling();
    add_times(changes.staying, others_growth, 1);
    changes.arriving.push_back(
        {wanted.most - wanted.pods, plan_.model.cost_with_lasting_claims(plan_.budget), plan_.faults.empty()});
    return make_pods(plan_.budget, changes);
  };
  const PodsMade together = scale_up(plan_.others.growth.autoscaled);
  if (together.complete) return;
  const PodsMade alone = scale_up(plan_.budget.nothing());
  const PodsMade& outcome = alone.complete ? together : alone;
  // The pods that the workload has by then stay, whatever the others ask for.
  const std::int64_t fit = std::max(plan_.stored.kept + outcome.made, wanted.pods);
  Findings reasons = say_why_short(alone.complete ? plan_.beside(plan_.others.growth.autoscaled) : plan_, outcome,
                                   std::nullopt, demands_for(plan_, together.need));
  forecast.findings.push_back(
      finding_of(plan_, Severity::warning, Rule::autoscaler_maximum,
                 fmt::format("{} of the {} replicas that {} may ask for fit{}: ", fit, wanted.most, wanted.autoscaler,
                             alone.complete ? " while the other autoscalers are at their maxima" : ""),
                 std::move(plan_.faults.empty() ? reasons.back() : reasons.front())));
}

void Assessment::add_resumption(Forecast& forecast) const {
  const Workload& job = plan_.workload;
  if (!job.suspended || job.managed_elsewhere || job.finished || job.deleting) return;
  PodsMade outcome = make_first_pod(plan_, plan_.others.lasting);
  // Other workloads may have gone by then.
  if (outcome.refusal && !plan_.budget.exceeds(outcome.refusal->line, room_to_start(plan_))) outcome.refusal.reset();
  for (Finding& reason : say_why_short(plan_, outcome, std::nullopt, demands_for(plan_, outcome.need)))
    forecast.findings.push_back(finding_of(plan_, Severity::warning, Rule::cannot_resume,
                                           "it is suspended, and could never run: ", std::move(reason)));
}

// The pods fit, as far as allot can see.
void Assessment::add_unknowns(Forecast& forecast) const {
  const ModelPod& model = plan_.model;
  if (!model.unknown.empty())
    forecast.findings.push_back(
        finding_of(plan_, Severity::warning, Rule::size_unknown,
                   fmt::format("its pods need at least what is forecast, since allot does not know {}.",
                               join_some(model.unknown, 4))));
  if (!model.with_device_tolerations || plan_.sets.size() > 1 || !progress_.settled.complete) return;
  const Amounts more = plus(plan_.budget.cost(*model.with_device_tolerations), plan_.budget.cost(model.pod), -1);
  PodChanges changes = plan_.settling();
  for (Batch& batch : changes.arriving) add_times(batch.cost, more, 1);
  if (const PodsMade outcome = make_pods(plan_.budget, changes); outcome.refusal)
    forecast.findings.push_back(
        finding_of(plan_, Severity::warning, Rule::not_judged,
                   fmt::format("if the API server's plugin ExtendedResourceToleration is on, {}: ",
                               say_fit(plan_, plan_.stored.kept + outcome.made)),
                   say_why_short(plan_, outcome, std::nullopt, demands_for(plan_, outcome.need)).back()));
}

// For a workload that fits today: what could go wrong when its pods are lost, or at its next rollout.
void Assessment::add_outlook(Forecast& forecast) const {
  const auto warn = [&](Rule rule, const std::string& head, Finding reason) {
    forecast.findings.push_back(finding_of(plan_, Severity::warning, rule, head, std::move(reason)));
  };
  if (forecast.nodes_unknown && meets_a_quota(plan_))
    warn(Rule::assumption, "no Nodes are known, so one pod is assumed. Each node that it runs on adds another.", {});
  if (ends_by_itself(plan_.workload)) return;

  // Workloads whose pods grow when they are replaced compete for the same room.
  std::optional<Plan> crowded;
  if (const Amounts nothing = plan_.budget.nothing();
      plan_.others.growth.recreated != nothing && plan_.growth().recreated != nothing)
    crowded.emplace(plan_.beside(plan_.others.growth.recreated));
  const Plan& later = crowded ? *crowded : plan_;
  if (const PodsMade afresh = make_pods(later.budget, later.recreating()); !afresh.complete) {
    for (Finding& reason : say_why_short(later, afresh, std::nullopt, demands_for(later, afresh.need)))
      warn(Rule::cannot_recreate, fmt::format("its pods could not be recreated: {}: ", say_fit(plan_, afresh.made)),
           std::move(reason));
    return;
  }
  if (plan_.workload.strategy.type == Strategy::Type::keep || !plan_.more_models.empty()) return;
  const PodChanges again = plan_.rolling_again();
  if (const PodsMade next = roll(plan_, again); !next.complete)
    warn(Rule::next_rollout, next.made == 0 ? "its next rollout cannot start: " : "its next rollout cannot finish: ",
         say_why_stuck(plan_, again, next, demands_for(plan_, next.need)));
}

bool Assessment::deserves_denial() const {
  // A class may be further down in the same apply.
  if (progress_.settled.complete || could_run_alone(plan_) || plan_.model.missing_classes > 0) return false;
  const Batch& earlier = plan_.earlier;
  const bool more_pods = plan_.wanted.pods > earlier.count;
  if (!plan_.model.faults.empty() && earlier.admissible && plan_.template_changed) return true;
  if (!plan_.faults.empty() && more_pods) return true;

  const bool one_at_a_time = plan_.workload.is_batch();
  Amounts alone = one_at_a_time ? room_to_start(plan_) : progress_.settled.need;
  if (!one_at_a_time) add_times(alone, plan_.others.lasting, -1);
  for (std::size_t line = 0; line < alone.size(); ++line) {
    // Only a StatefulSet's claims cost something here and nothing in `cost`.
    const bool grows = plan_.cost[line].is_zero()
                           ? more_pods
                           : plan_.cost[line] * plan_.wanted.pods > earlier.cost[line] * earlier.count;
    if (grows && plan_.budget.exceeds(line, alone)) return true;
  }
  return false;
}

void Assessment::add_usage(Forecast& forecast) const {
  const Wanted& wanted = plan_.wanted;
  const Amounts steady = plan_.usage_with(wanted.pods);
  // What a rollout to pods of the same size takes beyond those pods.
  const auto beyond = [&](const Amounts& need) {
    Amounts more = plus(plus(need, plan_.others.lasting, -1), plan_.cost, -wanted.pods);
    for (std::size_t line = 0; line < more.size(); ++line)
      if (plan_.cost[line].is_zero()) more[line] = {};
    return more;
  };
  const bool can_roll = plan_.workload.strategy.type != Strategy::Type::keep;
  Amounts peak = plan_.rolls ? plus(peak_of(plan_, progress_.changes), plan_.others.lasting, -1)
                 : can_roll  ? plus(steady, beyond(peak_of(plan_, plan_.rolling_again())))
                             : steady;
  for (std::size_t line = 0; line < peak.size(); ++line) peak[line] = std::max(peak[line], steady[line]);

  forecast.steady = measured(plan_, steady);
  forecast.holds = measured(plan_, plan_.stored.usage);
  forecast.peak = measured(plan_, peak);
  if (can_roll) forecast.rollout_room = measured(plan_, beyond(roll(plan_, plan_.rolling_again()).need));
  forecast.autoscaler_room = measured(plan_, plan_.growth().autoscaled);
}

}  // namespace allot::forecasting
