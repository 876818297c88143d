#include "quota/forecast/rollout/traffic.h"

#include <algorithm>

#include "admission/kinds/cluster/limit_range.h"
#include "limits/limit_range.h"

namespace allot::forecasting {
namespace {

using Type = Workload::Type;

// Any more count as they are stored.
constexpr std::size_t max_movers_per_namespace = 256;
constexpr int max_rounds = 8;

Amounts by_line(const Budget& budget, const std::unordered_map<std::uint64_t, Quantity>& sums) {
  Amounts amounts = budget.nothing();
  for (std::size_t line = 0; line < amounts.size(); ++line)
    if (const Quantity* sum = find_in(sums, budget.lines()[line].pool_id)) amounts[line] = *sum;
  return amounts;
}

void add_to(std::unordered_map<std::uint64_t, Quantity>& sums, const Budget& budget, const Amounts& amounts, int sign) {
  for (std::size_t line = 0; line < amounts.size(); ++line)
    if (budget.lines()[line].quota && !amounts[line].is_zero())
      sums[budget.lines()[line].pool_id] += amounts[line] * sign;
}

// The amounts that have that sign, as positive ones.
Amounts part_with(int sign, Amounts amounts) {
  for (Quantity& amount : amounts) amount = std::max(amount * sign, Quantity());
  return amounts;
}

bool is_at_rest(const ClusterFacts& facts, const Policy& policy, const Workload& workload) {
  const Family family(facts, workload, false);
  const Wanted wanted = pods_wanted(facts, policy, workload);
  std::int64_t pods = wanted.pods;
  if (workload.custom)
    for (const PodGroup& group : workload.custom->more_groups) pods += group.count;
  return wanted.nodes_unknown || family.has_own_workloads() ||
         (std::ssize(family.pods) == pods &&
          std::all_of(family.pods.begin(), family.pods.end(), [](auto& one) { return one.is_current; }));
}

}  // namespace

bool is_affordable(const ClusterFacts& facts, const Policy& policy, const Workload& workload) {
  constexpr std::size_t most_work = 200'000;
  const PodTemplate& pods = *workload.pod_template;
  std::size_t keys = facts.state.in(LimitRange::resource_name, workload.ns).size();
  for (const Standing& standing : *policy.standings) keys += standing.own.size();
  const std::size_t objects =
      1 + pods.claims.size() + pods.spec.volumes.size() + facts.state.in(Pod::resource_name, workload.ns).size() / 8;
  return limit_comparisons(facts.state, workload.ns, pods.spec) + keys * objects <= most_work;
}

void Traffic::add_leaving_pods(const std::string& ns, const Budget& budget) {
  facts_.state.for_each<Pod>(ns, [&](const Pod& pod) {
    if (pod.deleting && pod.uses_quota()) add_to(all_.passing, budget, budget.cost(pod), 1);
  });
  for (const ObjectPtr& job : facts_.state.in(Workload::resource_of(Type::job), ns))
    for (const Object* child : facts_.owners.children(*job)) {
      const auto* pod = as<Pod>(child);
      if (pod == nullptr || pod->deleting || pod->ns != ns) continue;
      Pod finished = *pod;
      finished.finished = true;
      add_to(of_jobs_, budget, plus(budget.cost(*pod), budget.cost(finished), -1), 1);
    }
}

void Traffic::add_namespace(const std::string& ns, const Policy& policy, const Workload* apart) {
  const Budget budget(facts_, policy, ns);
  if (budget.lines().empty()) return;
  add_leaving_pods(ns, budget);
  std::vector<Mover*> movers;
  facts_.state.for_each_workload(ns, [&](const Workload& stored) {
    const Finding::Subject name = Finding::Subject::of(stored);
    if (stored.controlled || stored.is_batch() || movers.size() == max_movers_per_namespace ||
        (apart != nullptr && (name == Finding::Subject::of(*apart) || (stored.uid && stored.uid == apart->owner))))
      return;
    const Workload workload = with_template(facts_.state, stored);
    if (!can_forecast(facts_.state, workload) || is_at_rest(facts_, policy, workload) ||
        !is_affordable(facts_, policy, workload))
      return;
    movers.push_back(
        &movers_.emplace(name, Mover{Plan(facts_, policy, workload, &workload), budget.nothing()}).first->second);
  });
  run(std::move(movers));
}

// New pods are made at once and rollouts take a while, so the former get their room first. Then all try again, for as
// long as any gets further.
void Traffic::run(std::vector<Mover*> movers) {
  std::stable_partition(movers.begin(), movers.end(), [](const Mover* one) { return !one->plan.rolls; });
  bool any_moved = true;
  for (int round = 0; round < max_rounds && std::exchange(any_moved, false); ++round)
    for (Mover* mover : movers) {
      if (mover->completes) continue;
      Plan& plan = mover->plan;
      plan.others = plus(plan.budget.used(), plan.holds, -1);
      allow_for_others(plan);
      const Progress progress(plan);
      Amounts change = plus(progress.achieved(), plan.holds, -1);
      any_moved = any_moved || change != mover->change;
      mover->change = std::move(change);
      mover->completes = progress.is_complete();
      record(plan, mover->change, progress.contested());
    }
  for (Mover* mover : movers) {
    mover->plan.others = plus(mover->plan.budget.used(), mover->plan.holds, -1);
    allow_for_others(mover->plan);
  }
}

void Traffic::record(const Plan& plan, const Amounts& change, const Amounts& contested) {
  Moves& own = moves_[Finding::Subject::of(plan.workload)];
  const auto replace = [&](ByLine Moves::*part, const Amounts& amounts) {
    for (const auto& [line, amount] : std::exchange(own.*part, {})) (all_.*part)[line] -= amount;
    add_to(own.*part, plan.budget, amounts, 1);
    add_to(all_.*part, plan.budget, amounts, 1);
  };
  replace(&Moves::coming, part_with(1, change));
  replace(&Moves::passing, part_with(-1, change));
  replace(&Moves::contested, contested);
}

void Traffic::allow_for_others(Plan& plan) const {
  const Budget& budget = plan.budget;
  const Moves* own = find_in(moves_, Finding::Subject::of(plan.workload));
  const auto of_others = [&](ByLine Moves::*part) {
    return plus(by_line(budget, all_.*part), own != nullptr ? by_line(budget, own->*part) : budget.nothing(), -1);
  };
  plan.pending = of_others(&Moves::coming);
  plan.passing = of_others(&Moves::passing);
  plan.contested = of_others(&Moves::contested);
  // A Job waits its turn in any case, and its own pods are among these.
  plan.of_jobs = by_line(budget, of_jobs_);
  if (plan.workload.is_batch())
    plan.of_jobs = part_with(1, plus(plan.of_jobs, plan.holds, -1));
  else
    add_times(plan.others, plan.of_jobs, -1);
  plan.others = plus(plus(plan.others, plan.pending), plan.passing, -1);
}

void Traffic::bring_to_rest(const Plan& plan, const Progress& progress) {
  const Finding::Subject name = Finding::Subject::of(plan.workload);
  // What it holds may be the stand-ins of an earlier forecast.
  const Amounts earlier = by_line(plan.budget, moves_[name].contested);
  record(plan, plus(progress.achieved(), plan.assumed, -1),
         plus(earlier, part_with(1, plus(progress.contested(), earlier, -1))));
  movers_.erase(name);
}

std::vector<Demand> Traffic::demands() const {
  std::vector<Demand> all;
  for (const auto& [name, mover] : movers_)
    for (Demand& demand : Progress(mover.plan).demands()) all.push_back(std::move(demand));
  return all;
}

std::vector<std::pair<const Plan*, Progress>> Traffic::stranded_by(const Plan& taker, const Amounts& growth) const {
  ByLine taken;
  add_to(taken, taker.budget, part_with(1, growth), 1);
  std::vector<std::pair<const Plan*, Progress>> found;
  for (const auto& [name, mover] : movers_) {
    if (!mover.completes || !mover.plan.rolls) continue;
    if (Progress progress(mover.plan, by_line(mover.plan.budget, taken)); progress.is_stuck())
      found.emplace_back(&mover.plan, std::move(progress));
  }
  return found;
}

}  // namespace allot::forecasting
