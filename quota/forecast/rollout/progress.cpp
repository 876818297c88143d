#include "quota/forecast/rollout/progress.h"

#include <algorithm>
#include <limits>

#include "quota/forecast/rollout/stages.h"

namespace allot::forecasting {
namespace {

constexpr std::int64_t no_ceiling = std::numeric_limits<std::int64_t>::max();

void raise_to(Amounts& amounts, const Amounts& other) {
  for (std::size_t line = 0; line < amounts.size(); ++line) amounts[line] = std::max(amounts[line], other[line]);
}

void lower_to(Amounts& amounts, const Amounts& other) {
  for (std::size_t line = 0; line < amounts.size(); ++line) amounts[line] = std::min(amounts[line], other[line]);
}

// The old pods that are left at a stage are the last to go.
PodChanges at_stage(const PodChanges& changes, const Stage& stage, const Amounts& cost) {
  const Batch fresh{std::max<std::int64_t>(stage.fresh - changes.kept, 0), cost};
  return {.staying = changes.staying,
          .kept = changes.kept,
          .leaving = last_of(changes.leaving, stage.old),
          .arriving = {fresh},
          .full_at = changes.full_at};
}

PodsMade with_stages(const Plan& plan, const PodChanges& changes, PodsMade outcome) {
  const std::int64_t replicas = plan.wanted.pods;
  for (const Stage& stage : stages_of(plan.workload.strategy, replicas, leeway_of(plan.workload, replicas).surge > 0)) {
    PodsMade there = make_pods(plan.budget, at_stage(changes, stage, plan.cost), no_ceiling);
    raise_to(outcome.need, there.need);
    if (there.complete || outcome.at_stage || (!outcome.complete && outcome.made < there.made)) continue;
    there.at_stage = true;
    there.need = std::move(outcome.need);
    outcome = std::move(there);
  }
  return outcome;
}

}  // namespace

PodsMade roll(const Plan& plan, const PodChanges& changes) {
  const std::int64_t replicas = plan.wanted.pods;
  return with_stages(
      plan, changes,
      make_pods(plan.budget, changes, lowest_ceiling(replicas, leeway_of(plan.workload, replicas).unavailable)));
}

Amounts peak_of(const Plan& plan, const PodChanges& changes) {
  const bool surges = plan.workload.strategy.type == Strategy::Type::rolling;
  const std::int64_t ceiling = surges ? plan.wanted.pods + leeway_of(plan.workload, plan.wanted.pods).surge : 0;
  return with_stages(plan, changes, make_pods(plan.budget, changes, ceiling)).need;
}

Progress::Progress(const Plan& plan, const Amounts& extra)
    : changes(plan.rolling()), plan_(plan), others_(plus(plan.others.lasting, extra)) {
  const PodsMade first = make_pods(plan.budget, {.staying = others_, .arriving = {{1, plan.prerequisite.cost}}});
  if (first.refusal) prerequisite_refused_by = first.refusal->line;
  const auto prepare = [&](PodChanges& one) {
    add_times(one.staying, extra, 1);
    for (Batch& batch : one.arriving) batch.admissible = batch.admissible && !prerequisite_refused_by;
  };
  PodChanges settling = plan.settling();
  prepare(settling);
  prepare(changes);
  rolled = settled = make_pods(plan.budget, settling);
  need = settled.need;
  raise_to(need, first.need);
  for (std::size_t line = 0; line < need.size(); ++line)
    if (plan.leftovers.cost[line].is_positive())
      need[line] = std::max(need[line], others_[line] - plan.others.of_jobs[line] + plan.others.growth.kept_jobs[line] +
                                            plan.leftovers.cost[line]);
  if (!plan.rolls) return;

  // If the limit is raised, the old template makes more pods before the rollout starts.
  PodChanges roomy = changes;
  roomy.leaving.insert(roomy.leaving.begin(), plan.batches.old_to_come.begin(), plan.batches.old_to_come.end());
  raise_to(need, roll(plan, roomy).need);
  PodChanges head_start = changes;
  head_start.arriving = plan.batches.old_to_come;
  head_start.starts_group = false;
  const std::vector<Batch> added =
      first_of(plan.batches.old_to_come, make_pods(plan.budget, head_start, no_ceiling).made);
  changes.leaving.insert(changes.leaving.begin(), added.begin(), added.end());
  rolled = roll(plan, changes);
  raise_to(need, rolled.need);
}

bool Progress::leaves_pods_alone() const {
  return plan_.workload.type == Workload::Type::cron_job || (is_stuck() && !plan_.stored.replaced.empty());
}

Amounts Progress::achieved() const {
  if (!leaves_pods_alone())
    return plus(plan_.usage_with(settled.made), plan_.prerequisite.cost, prerequisite_refused_by ? 0 : 1);
  if (!is_stuck()) return plan_.stored.usage;
  const std::int64_t replicas = plan_.wanted.pods;
  const std::int64_t must_run = replicas - leeway_of(plan_.workload, replicas).unavailable;
  const std::int64_t old = std::max<std::int64_t>(must_run - changes.kept - rolled.made, 0);
  Amounts usage = plus(plus_all(changes.staying, last_of(changes.leaving, old)), others_, -1);
  usage = plus_all(std::move(usage), first_of(plan_.all_pods(), rolled.made));
  raise_to(usage, plan_.stored.usage);
  return usage;
}

Amounts Progress::contested() const {
  Amounts lowest = plan_.stored.usage;
  if (plan_.rolls && !is_stuck()) {
    const std::int64_t replicas = plan_.wanted.pods;
    const std::int64_t must_run = replicas - leeway_of(plan_.workload, replicas).unavailable;
    Amounts smallest = plan_.cost;
    for (const Batch& batch : plan_.batches.old) lower_to(smallest, batch.cost);
    lower_to(lowest, plus(plan_.stored.claims_cost, smallest, must_run));
  }
  const Amounts at_rest = achieved();
  lower_to(lowest, at_rest);
  return plus(at_rest, lowest, -1);
}

std::vector<Demand> Progress::demands() const {
  const Amounts has = achieved();
  const Amounts wants =
      plan_.workload.is_batch() ? has : plus(plan_.usage_with(plan_.wanted.pods), plan_.prerequisite.cost);
  std::vector<Demand> all;
  for (std::size_t line = 0; line < need.size(); ++line) {
    if (!plan_.budget.lines()[line].quota || !need[line].is_positive()) continue;
    Demand& demand = all.emplace_back(plan_.budget.demand(line, need[line]));
    if (!plan_.faults.empty() || plan_.workload.is_batch()) continue;
    demand.unmet = std::max(wants[line] - has[line], Quantity());
    demand.headroom = std::max(need[line] - others_[line] - has[line] - demand.unmet, Quantity());
  }
  return all;
}

}  // namespace allot::forecasting
