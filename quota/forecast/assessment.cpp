#include "quota/forecast/assessment.h"

#include <fmt/core.h>

#include <algorithm>

#include "admission/objects/claim.h"
#include "quota/forecast/wording.h"

namespace allot::forecasting {
namespace {

Forecast::Finding finding(const Plan& plan, Severity severity, Rule rule, std::string message) {
  return {{rule, std::move(message), Finding::Subject::of(plan.workload)}, severity};
}

template <class T>
void add_stand_in(const Workload& workload, T object, std::int64_t copies, Forecast& forecast) {
  if (copies <= 0) return;
  object.name = stand_in_prefix(workload) + std::to_string(forecast.made.size());
  object.copies = static_cast<std::int32_t>(copies);
  forecast.made.push_back(std::make_shared<T>(std::move(object)));
}

bool meets_a_quota(const Plan& plan) {
  for (std::size_t line = 0; line < plan.cost.size(); ++line)
    if (plan.budget.lines()[line].quota != nullptr && plan.cost[line].is_positive()) return true;
  return false;
}

}  // namespace

bool only_waits(const Plan& plan) {
  if (!plan.workload.is_batch() || !plan.faults.empty()) return false;
  for (std::size_t line = 0; line < plan.cost.size(); ++line)
    if (plan.budget.exceeds(line, plan.cost)) return false;
  return true;
}

Assessment::Assessment(const Plan& plan)
    : plan_(plan),
      leeway_(leeway_of(plan.workload, plan.wanted.pods)),
      settled_(walk(plan.budget, plan.settling(), 0)),
      rolled_(plan.rolls ? walk(plan.budget, plan.rolling(), lowest_ceiling(plan.wanted.pods, leeway_.unavailable))
                         : settled_) {}

Forecast Assessment::forecast() const {
  Forecast forecast{
      .replicas = plan_.wanted.pods, .fit = plan_.kept + settled_.made, .nodes_unknown = plan_.wanted.nodes_unknown};
  if (plan_.rolls) forecast.rollout = stuck() ? Forecast::Rollout::stuck : Forecast::Rollout::completes;
  if (!settled_.complete) {
    add_shortfall(forecast);
  } else if (stuck()) {
    const std::int64_t updated = plan_.kept + rolled_.made;
    const std::string how =
        updated == 0 ? "cannot start" : fmt::format("is stuck at {} of {} replicas", updated, forecast.replicas);
    forecast.findings.push_back(
        finding(plan_, Severity::error, Rule::rollout_stuck,
                fmt::format("rollout {}: {}", how, say_why_stuck(plan_, plan_.rolling(), rolled_))));
  } else if (forecast.replicas > 0) {
    add_outlook(forecast);
  }
  return forecast;
}

void Assessment::add_shortfall(Forecast& forecast) const {
  std::string head = say_fit(plan_, forecast.fit);
  if (stuck()) head += plan_.kept + rolled_.made == 0 ? ", and the rollout cannot start" : ", and the rollout is stuck";
  for (const std::string& reason : say_why_short(plan_, settled_, rolled_.need))
    forecast.findings.push_back(finding(plan_, only_waits(plan_) ? Severity::warning : Severity::error,
                                        only_waits(plan_) ? Rule::pods_wait : Rule::pods_do_not_fit,
                                        fmt::format("{}: {}", head, reason)));
}

// All is well today. These are about the next change.
void Assessment::add_outlook(Forecast& forecast) const {
  const auto warn = [&](Rule rule, std::string message) {
    forecast.findings.push_back(finding(plan_, Severity::warning, rule, std::move(message)));
  };
  if (forecast.nodes_unknown && meets_a_quota(plan_))
    warn(Rule::assumption, "no Nodes are known, so one pod is assumed. Each node that it runs on adds another.");
  if (plan_.workload.is_batch()) return;

  if (const Walk afresh = walk(plan_.budget, plan_.recreating(), 0); !afresh.complete) {
    for (const std::string& reason : say_why_short(plan_, afresh, afresh.need))
      warn(Rule::cannot_recreate,
           fmt::format("its pods could not be recreated: {}: {}", say_fit(plan_, afresh.made), reason));
    return;
  }
  if (leeway_.unavailable > 0) return;
  const Course again = plan_.rolling_again();
  if (const Walk next = walk(plan_.budget, again, lowest_ceiling(forecast.replicas, 0)); !next.complete)
    warn(Rule::next_rollout, "its next rollout cannot start: " + say_why_stuck(plan_, again, next));
}

bool Assessment::deserves_denial() const {
  if (settled_.complete || only_waits(plan_)) return false;
  const Batch& earlier = plan_.earlier;
  const bool more_pods = plan_.wanted.pods > earlier.count;
  if (!plan_.model.faults.empty() && earlier.admissible && plan_.template_changed) return true;
  if (!plan_.faults.empty() && more_pods) return true;

  const bool one_at_a_time = plan_.workload.is_batch();
  Amounts alone = one_at_a_time ? plan_.cost : settled_.need;
  if (!one_at_a_time) add_times(alone, plan_.others, -1);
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
  const std::int64_t replicas = plan_.wanted.pods;
  Amounts steady = plan_.own_claims;
  add_times(steady, plan_.kept_cost, 1);
  for (const Batch& batch : plan_.settling().arriving) add_times(steady, batch.cost, batch.count);

  Amounts peak = steady;
  if (plan_.rolls) {
    const bool recreates = plan_.workload.strategy.type == Strategy::Type::recreate;
    peak = walk(plan_.budget, plan_.rolling(), recreates ? 0 : replicas + leeway_.surge).need;
    add_times(peak, plan_.others, -1);
  } else {
    add_times(peak, plan_.cost, leeway_.surge);
  }

  std::vector<ResourceList::Entry> steady_entries;
  std::vector<ResourceList::Entry> peak_entries;
  for (std::size_t index = 0; index < steady.size(); ++index) {
    const Budget::Line& line = plan_.budget.lines()[index];
    if (line.quota != nullptr || !steady[index].is_positive()) continue;
    steady_entries.push_back({line.key, steady[index]});
    peak_entries.push_back({line.key, std::max(steady[index], peak[index].in_format(steady[index].format()))});
  }
  forecast.steady = ResourceList(std::move(steady_entries));
  forecast.peak = ResourceList(std::move(peak_entries));
}

void Assessment::add_changes(const State& state, Forecast& forecast) const {
  // A CronJob makes nothing when it is applied, and a rollout that is stuck is taken as not begun.
  if (plan_.workload.type == Workload::Type::cron_job || (stuck() && !plan_.replaced.empty())) return;
  for (const auto* objects : {&plan_.dropped, &plan_.replaced})
    for (const Object* object : *objects)
      forecast.removed.push_back(state.share(object->resource, object->ns, object->name));

  const Workload& workload = plan_.workload;
  const ModelPod& model = plan_.model;
  if (plan_.replica_set && !plan_.no_replica_set) add_stand_in(workload, *plan_.replica_set, 1, forecast);
  add_stand_in(workload, model.pod, settled_.made, forecast);
  for (const Claim& claim : model.ephemeral_claims) add_stand_in(workload, claim, settled_.made, forecast);
  const std::int64_t filled = settled_.made - plan_.replacements.count;
  for (std::size_t index = 0; index < plan_.claimed.size(); ++index) {
    const std::vector<std::int64_t>& places = plan_.claimed[index];
    const auto had = std::lower_bound(places.begin(), places.end(), filled) - places.begin();
    add_stand_in(workload, model.lasting_claims[index].claim, filled - had, forecast);
  }
}

}  // namespace allot::forecasting
