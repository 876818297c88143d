#include "quota/forecast/rollout/progress.h"

#include <algorithm>
#include <limits>

#include "quota/forecast/rollout/stages.h"

namespace allot::forecasting {
namespace {

void raise_to(Amounts& amounts, const Amounts& other) {
  for (std::size_t line = 0; line < amounts.size(); ++line) amounts[line] = std::max(amounts[line], other[line]);
}

void lower_to(Amounts& amounts, const Amounts& other) {
  for (std::size_t line = 0; line < amounts.size(); ++line) amounts[line] = std::min(amounts[line], other[line]);
}

// The old pods that are left at a stage are the last to go.
Course at_stage(const Course& course, const Stage& stage, const Amounts& cost) {
  const std::vector<Batch> old = first_of({course.leaving.rbegin(), course.leaving.rend()}, stage.old);
  const Batch fresh{std::max<std::int64_t>(stage.fresh - course.kept, 0), cost};
  return {plus_all(course.staying, old), course.kept, {}, {fresh}};
}

Walk with_stages(const Plan& plan, const Course& course, Walk outcome) {
  const std::int64_t replicas = plan.wanted.pods;
  for (const Stage& stage : stages_of(plan.workload.strategy, replicas, leeway_of(plan.workload, replicas).surge > 0)) {
    Walk there = walk(plan.budget, at_stage(course, stage, plan.cost), 0);
    raise_to(outcome.need, there.need);
    if (there.complete || outcome.at_stage || (!outcome.complete && outcome.made < there.made)) continue;
    there.at_stage = true;
    there.need = std::move(outcome.need);
    outcome = std::move(there);
  }
  return outcome;
}

}  // namespace

Walk roll(const Plan& plan, const Course& course) {
  const std::int64_t replicas = plan.wanted.pods;
  return with_stages(
      plan, course,
      walk(plan.budget, course, lowest_ceiling(replicas, leeway_of(plan.workload, replicas).unavailable)));
}

Amounts peak_of(const Plan& plan, const Course& course) {
  const bool surges = plan.workload.strategy.type == Strategy::Type::rolling;
  const std::int64_t ceiling = surges ? plan.wanted.pods + leeway_of(plan.workload, plan.wanted.pods).surge : 0;
  return with_stages(plan, course, walk(plan.budget, course, ceiling)).need;
}

Progress::Progress(const Plan& plan, const Amounts& extra)
    : course(plan.rolling()), plan_(plan), others_(plus(plan.others, extra)) {
  const Walk first = walk(plan.budget, {.staying = others_, .arriving = {{1, plan.first_cost}}}, 0);
  if (first.refusal) no_first = first.refusal->line;
  const auto prepare = [&](Course& one) {
    add_times(one.staying, extra, 1);
    for (Batch& batch : one.arriving) batch.admissible = batch.admissible && !no_first;
  };
  Course settling = plan.settling();
  prepare(settling);
  prepare(course);
  rolled = settled = walk(plan.budget, settling, 0);
  need = settled.need;
  raise_to(need, first.need);
  for (std::size_t line = 0; line < need.size(); ++line)
    if (plan.leftovers[line].is_positive())
      need[line] = std::max(need[line], others_[line] - plan.of_jobs[line] + plan.leftovers[line]);
  if (!plan.rolls) return;

  // With more room, the old template takes more of it.
  Course roomy = course;
  roomy.leaving.insert(roomy.leaving.begin(), plan.old_to_come.begin(), plan.old_to_come.end());
  raise_to(need, roll(plan, roomy).need);
  Course head_start = course;
  head_start.arriving = plan.old_to_come;
  const std::vector<Batch> added =
      first_of(plan.old_to_come, walk(plan.budget, head_start, std::numeric_limits<std::int64_t>::max()).made);
  course.leaving.insert(course.leaving.begin(), added.begin(), added.end());
  rolled = roll(plan, course);
  raise_to(need, rolled.need);
}

bool Progress::leaves_pods_alone() const {
  return plan_.workload.type == Workload::Type::cron_job || (is_stuck() && !plan_.replaced.empty());
}

Amounts Progress::achieved() const {
  if (!leaves_pods_alone()) return plus(plan_.usage_with(settled.made), plan_.first_cost, no_first ? 0 : 1);
  if (!is_stuck()) return plan_.holds;
  const std::int64_t replicas = plan_.wanted.pods;
  const std::int64_t must_run = replicas - leeway_of(plan_.workload, replicas).unavailable;
  const std::int64_t old = std::max<std::int64_t>(must_run - course.kept - rolled.made, 0);
  Amounts usage = plus(at_stage(course, {0, old}, plan_.cost).staying, others_, -1);
  usage = plus_all(std::move(usage), first_of(plan_.all_pods(), rolled.made));
  raise_to(usage, plan_.holds);
  return usage;
}

Amounts Progress::contested() const {
  Amounts lowest = plan_.holds;
  if (plan_.rolls && !is_stuck()) {
    const std::int64_t replicas = plan_.wanted.pods;
    const std::int64_t must_run = replicas - leeway_of(plan_.workload, replicas).unavailable;
    Amounts smallest = plan_.cost;
    for (const Batch& batch : plan_.old) lower_to(smallest, batch.cost);
    lower_to(lowest, plus(plan_.own_claims, smallest, must_run));
  }
  const Amounts at_rest = achieved();
  lower_to(lowest, at_rest);
  return plus(at_rest, lowest, -1);
}

std::vector<Demand> Progress::demands() const {
  const Amounts has = achieved();
  const Amounts wants = plan_.workload.is_batch() ? has : plus(plan_.usage_with(plan_.wanted.pods), plan_.first_cost);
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
