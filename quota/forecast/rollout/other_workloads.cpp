#include "quota/forecast/rollout/other_workloads.h"

#include <algorithm>
#include <unordered_set>

#include "admission/kinds/cluster/limit_range.h"
#include "limits/limit_range.h"
#include "quota/forecast/operators/scripted.h"

namespace allot::forecasting {
namespace {

using Type = Workload::Type;

constexpr std::size_t max_plans_in_a_review = 256;
constexpr int max_rounds = 8;

Amounts by_line(const Budget& budget, const std::unordered_map<std::uint64_t, Quantity>& sums) {
  Amounts amounts = budget.nothing();
  for (std::size_t line = 0; line < amounts.size(); ++line)
    if (const Quantity* sum = find_in(sums, budget.lines()[line].heirs_id)) amounts[line] = *sum;
  return amounts;
}

void add_to(std::unordered_map<std::uint64_t, Quantity>& sums, const Budget& budget, const Amounts& amounts, int sign) {
  for (std::size_t line = 0; line < amounts.size(); ++line)
    if (budget.lines()[line].quota && !amounts[line].is_zero())
      sums[budget.lines()[line].heirs_id] += amounts[line] * sign;
}

Amounts negated(const Amounts& amounts) { return plus(Amounts(amounts.size()), amounts, -1); }

bool may_grow(const ClusterFacts& facts, const Policy& policy, const Workload& workload) {
  if (workload.is_batch()) return workload.type == Type::cron_job;
  return keeps_outdated_pods(workload) ||
         (workload.type != Type::daemon_set && pods_wanted(facts, policy, workload).most > 0);
}

bool is_settled(const ClusterFacts& facts, const Policy& policy, const Workload& workload) {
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
  for (const QuotaView& view : *policy.views) keys += view.own.size();
  const std::size_t objects =
      1 + pods.claims.size() + pods.spec.volumes.size() + facts.state.in(Pod::resource_name, workload.ns).size() / 8;
  return limit_comparisons(facts.state, workload.ns, pods.spec) + keys * objects <= most_work;
}

// Only a Job waits for room that may never come back, so the rest is worked out only `for_jobs`.
void OtherWorkloads::add_leaving_pods(const std::string& ns, const Budget& budget, bool for_jobs) {
  const std::vector<Budget::Line>& lines = budget.lines();
  const bool counts_unseen =
      for_jobs && std::any_of(lines.begin(), lines.end(), [](auto& line) { return line.quota->is_shared(); });
  std::unordered_set<Uid> jobs;
  for (const ObjectPtr& job : facts_.state.in(Workload::resource_of(Type::job), ns))
    if (job->uid) jobs.insert(job->uid);
  Amounts seen = budget.nothing();
  facts_.state.for_each<Pod>(ns, [&](const Pod& pod) {
    if (counts_unseen) add_times(seen, budget.cost(pod), 1);
    if (!pod.uses_quota()) return;
    const bool is_of_a_job = jobs.contains(pod.owner);
    if (pod.deleting) {
      add_to(all_.passing, budget, budget.cost(pod), 1);
    } else if (is_of_a_job || (for_jobs && (pod.ends || pod.has_deadline))) {
      Pod finished = pod;
      finished.finished = true;
      add_to(is_of_a_job ? of_jobs_ : ending_, budget, plus(budget.cost(pod), budget.cost(finished), -1), 1);
    }
  });
  for (std::size_t line = 0; counts_unseen && line < lines.size(); ++line)
    unseen_.try_emplace(lines[line].id, budget.used()[line] - lines[line].kept).first->second -= seen[line];
}

void OtherWorkloads::add_namespace(const std::string& ns, const Policy& policy) { add_workloads(ns, policy, nullptr); }

std::size_t OtherWorkloads::add_neighbours_of(const Workload& written, const Policy& policy) {
  return add_workloads(written.ns, policy, &written);
}

std::size_t OtherWorkloads::add_workloads(const std::string& ns, const Policy& policy, const Workload* written) {
  const Budget budget(facts_, policy, ns);
  if (budget.lines().empty()) return 0;
  add_leaving_pods(ns, budget, written == nullptr || ends_by_itself(*written));
  // Only a workload that grows is forecast beside the growth of the others.
  const bool counts_growth = written == nullptr || may_grow(facts_, policy, *written);
  std::size_t planned = 0;
  std::vector<Unsettled*> workloads;
  std::size_t left_out = 0;
  ScriptAllowance scripts;
  facts_.state.for_each_workload(ns, [&](const Workload& stored) {
    const Finding::Subject name = Finding::Subject::of(stored);
    const bool is_written =
        written != nullptr && (name == Finding::Subject::of(*written) || (stored.uid && stored.uid == written->owner));
    if (stored.controlled || is_written || stored.type == Type::job) return;
    if (written != nullptr && !scripts.admits(facts_.state, stored)) {
      ++left_out;
      return;
    }
    const Workload workload = with_template(facts_.state, stored);
    if (!can_forecast(facts_.state, workload)) return;
    const bool is_unsettled = !workload.is_batch() && !is_settled(facts_, policy, workload);
    if (!is_unsettled && !(counts_growth && may_grow(facts_, policy, workload))) return;
    if (written != nullptr && (planned == max_plans_in_a_review || !is_affordable(facts_, policy, workload))) {
      ++left_out;
      return;
    }
    ++planned;
    Unsettled other{Plan(facts_, policy, Write::none(workload)), budget.nothing()};
    record_growth(other.plan);
    if (is_unsettled) workloads.push_back(&unsettled_.emplace(name, std::move(other)).first->second);
  });
  settle(std::move(workloads));
  return left_out;
}

// New pods are made at once and rollouts take a while, so new pods get their room first. Then all workloads try again,
// for as long as any gets further.
void OtherWorkloads::settle(std::vector<Unsettled*> workloads) {
  std::stable_partition(workloads.begin(), workloads.end(), [](const Unsettled* one) { return !one->plan.rolls; });
  bool any_moved = true;
  for (int round = 0; round < max_rounds && std::exchange(any_moved, false); ++round)
    for (Unsettled* other : workloads) {
      if (other->completes) continue;
      Plan& plan = other->plan;
      plan.others.lasting = plus(plan.budget.used(), plan.stored.usage, -1);
      allow_for_others(plan);
      const Progress progress(plan);
      Amounts change = plus(progress.achieved(), plan.stored.usage, -1);
      any_moved = any_moved || change != other->change;
      other->change = std::move(change);
      other->completes = progress.is_complete();
      record(plan, other->change, progress.contested());
    }
  for (Unsettled* other : workloads) {
    other->plan.others.lasting = plus(other->plan.budget.used(), other->plan.stored.usage, -1);
    allow_for_others(other->plan);
  }
}

void OtherWorkloads::record_part(const Plan& plan, ByLine UsageChanges::*part, const Amounts& amounts) {
  ByLine& own = by_workload_[Finding::Subject::of(plan.workload)].*part;
  for (const auto& [line, amount] : std::exchange(own, {})) (all_.*part)[line] -= amount;
  add_to(own, plan.budget, amounts, 1);
  add_to(all_.*part, plan.budget, amounts, 1);
}

void OtherWorkloads::record(const Plan& plan, const Amounts& change, const Amounts& contested) {
  record_part(plan, &UsageChanges::pending, positive_part(change));
  record_part(plan, &UsageChanges::passing, positive_part(negated(change)));
  record_part(plan, &UsageChanges::contested, contested);
}

void OtherWorkloads::record_growth(const Plan& plan) {
  const Growth growth = plan.growth();
  record_part(plan, &UsageChanges::autoscaled, growth.autoscaled);
  record_part(plan, &UsageChanges::recreated, growth.recreated);
  record_part(plan, &UsageChanges::kept_jobs, growth.kept_jobs);
}

void OtherWorkloads::allow_for_others(Plan& plan) const {
  const Budget& budget = plan.budget;
  const UsageChanges* own = find_in(by_workload_, Finding::Subject::of(plan.workload));
  const auto of_others = [&](ByLine UsageChanges::*part) {
    return plus(by_line(budget, all_.*part), own != nullptr ? by_line(budget, own->*part) : budget.nothing(), -1);
  };
  plan.others.pending = of_others(&UsageChanges::pending);
  plan.others.passing = of_others(&UsageChanges::passing);
  plan.others.contested = of_others(&UsageChanges::contested);
  plan.others.growth = {of_others(&UsageChanges::autoscaled), of_others(&UsageChanges::recreated),
                        plan.workload.type == Type::cron_job ? of_others(&UsageChanges::kept_jobs) : budget.nothing()};
  if (ends_by_itself(plan.workload)) {
    plan.others.may_end = by_line(budget, ending_);
    const Amounts of_a_pod = budget.cost(plan.model.pod);
    for (std::size_t line = 0; line < of_a_pod.size(); ++line)
      if (const Quantity* unseen = find_in(unseen_, budget.lines()[line].id);
          unseen != nullptr && of_a_pod[line].is_positive())
        plan.others.may_end[line] += *unseen;
  }
  plan.others.of_jobs = by_line(budget, of_jobs_);
  if (plan.workload.custom)
    plan.others.of_jobs = positive_part(plus(plan.others.of_jobs, plan.operators.held_by_jobs, -1));
  // A Job is forecast beside the pods that other Jobs have now. Any other workload outlasts those pods.
  if (plan.workload.is_batch())
    plan.others.of_jobs = positive_part(plus(plan.others.of_jobs, plan.stored.usage, -1));
  else
    add_times(plan.others.lasting, plan.others.of_jobs, -1);
  plan.others.lasting = plus(plus(plan.others.lasting, plan.others.pending), plan.others.passing, -1);
}

void OtherWorkloads::note_assumed(const Plan& plan, const Progress& progress) {
  const Finding::Subject name = Finding::Subject::of(plan.workload);
  // The workload may have been assumed before, and what was contested then still is.
  const Amounts earlier = by_line(plan.budget, by_workload_[name].contested);
  record(plan, plus(progress.achieved(), plan.assumed_usage, -1),
         plus(earlier, positive_part(plus(progress.contested(), earlier, -1))));
  record_growth(plan);
  if (ends_by_itself(plan.workload)) {
    const Amounts when_finished =
        plus(plan.budget.nothing(), plan.model.cost_when_finished(plan.budget), progress.settled.made);
    add_to(ending_, plan.budget,
           positive_part(plus(plus(plan.assumed_usage, plan.stored.usage, -1), when_finished, -1)), 1);
  }
  unsettled_.erase(name);
}

std::vector<Demand> OtherWorkloads::demands() const {
  std::vector<Demand> all;
  for (const auto& [name, other] : unsettled_)
    for (Demand& demand : Progress(other.plan).demands()) all.push_back(std::move(demand));
  return all;
}

std::vector<std::pair<const Plan*, Progress>> OtherWorkloads::stranded_by(const Plan& taker,
                                                                          const Amounts& growth) const {
  ByLine taken;
  add_to(taken, taker.budget, positive_part(growth), 1);
  std::vector<std::pair<const Plan*, Progress>> found;
  for (const auto& [name, other] : unsettled_) {
    if (!other.completes || !other.plan.rolls) continue;
    if (Progress progress(other.plan, by_line(other.plan.budget, taken)); progress.is_stuck())
      found.emplace_back(&other.plan, std::move(progress));
  }
  return found;
}

}  // namespace allot::forecasting
