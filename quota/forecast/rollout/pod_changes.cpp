#include "quota/forecast/rollout/pod_changes.h"

#include <algorithm>

namespace allot::forecasting {
namespace {

class PodMaker {
 public:
  PodMaker(const Budget& budget, const PodChanges& changes, std::int64_t ceiling)
      : budget_(budget),
        leaving_(changes.leaving),
        ceiling_(ceiling),
        used_(changes.staying),
        pods_(changes.kept),
        full_at_(changes.full_at) {
    outcome_.need = budget.nothing();
    std::erase_if(leaving_, [](const Batch& batch) { return batch.count == 0; });
    std::reverse(leaving_.begin(), leaving_.end());
    for (const Batch& batch : leaving_) {
      add_times(used_, batch.cost, batch.count);
      pods_ += batch.count;
    }
  }

  void arrive(const Batch& batch) {
    if (batch.count > 0 && !batch.admissible) outcome_.complete = false;
    for (std::int64_t left = batch.count; left > 0;) {
      while (pods_ >= ceiling_ && !leaving_.empty()) release(std::min(pods_ - ceiling_ + 1, leaving_.back().count));
      const bool swaps = !leaving_.empty() && pods_ + 1 == ceiling_;
      std::int64_t count =
          leaving_.empty() ? left : std::min(left, swaps ? leaving_.back().count : ceiling_ - 1 - pods_);
      if (!swaps && pods_ < full_at_) count = std::min(count, full_at_ - pods_);
      make(count, batch.cost, swaps ? leaving_.back().cost : budget_.nothing());
      if (swaps) release(count);
      left -= count;
    }
  }

  PodsMade finish() { return std::move(outcome_); }

 private:
  void release(std::int64_t count) {
    add_times(used_, leaving_.back().cost, -count);
    pods_ -= count;
    leaving_.back().count -= count;
    if (leaving_.back().count == 0) leaving_.pop_back();
  }

  // A pod beyond those that the workload wants may take from the reserve all that it does not grow by.
  Quantity from_reserve(std::size_t line, const Quantity& cost) const {
    if (full_at_ == 0 || pods_ < full_at_ || leaving_.empty()) return {};
    const Quantity& reserve = budget_.lines()[line].reserve;
    const Quantity& replaced = leaving_.back().cost[line];
    return cost <= replaced ? reserve : std::min(reserve, replaced);
  }

  // After each pod, one that costs `freed` goes. A quota looks only at the keys under which a pod uses something.
  void make(std::int64_t count, const Amounts& cost, const Amounts& freed) {
    std::int64_t fit = count;
    for (std::size_t line = 0; line < cost.size(); ++line) {
      if (!cost[line].is_positive()) continue;
      const Quantity step = cost[line] - freed[line];
      const Quantity first = used_[line] + cost[line] - from_reserve(line, cost[line]);
      outcome_.need[line] = std::max({outcome_.need[line], first, first + step * (count - 1)});
      if (!outcome_.complete || budget_.lines()[line].quota == nullptr) continue;
      const Quantity& hard = budget_.lines()[line].hard;
      if (first <= hard && !step.is_positive()) continue;
      const std::int64_t here = first > hard ? 0 : 1 + std::min(count, (hard - first).times_fitting(step));
      // A pod that is larger than the whole quota is the thing to tell.
      if (here >= fit && cost[line] <= hard) continue;
      fit = here;
      outcome_.refusal = {line, cost[line], used_[line] + step * here};
    }
    if (outcome_.complete) outcome_.made += fit;
    if (fit < count) outcome_.complete = false;
    add_times(used_, cost, count);
    pods_ += count;
  }

  const Budget& budget_;
  std::vector<Batch> leaving_;  // The next to go is last.
  std::int64_t ceiling_;
  Amounts used_;
  std::int64_t pods_;
  std::int64_t full_at_;
  PodsMade outcome_;
};

PodsMade make_one_by_one(const Budget& budget, const PodChanges& changes, std::int64_t ceiling) {
  PodMaker maker(budget, changes, ceiling);
  for (const Batch& batch : changes.arriving) maker.arrive(batch);
  return maker.finish();
}

// What the group lacks, all at once and beside the old pods that must stay. Nothing if it lacks no pod.
std::optional<PodChanges> whole_group(const Budget& budget, const PodChanges& changes, std::int64_t ceiling) {
  const std::int64_t lacking =
      changes.group_size - changes.kept - (changes.starts_group ? 0 : count_of(changes.leaving));
  if (lacking <= 0 || count_of(changes.arriving) == 0) return std::nullopt;
  const std::vector<Batch> old = changes.starts_group
                                     ? last_of(changes.leaving, std::max<std::int64_t>(ceiling - 1 - changes.kept, 0))
                                     : changes.leaving;
  PodChanges whole{.staying = plus_all(changes.staying, old), .arriving = first_of(changes.arriving, lacking)};
  std::erase_if(whole.arriving, [](const Batch& batch) { return batch.count == 0; });
  // The group may be larger than the workload, and its further pods are taken to be like the workload's.
  whole.arriving.back().count += lacking - count_of(whole.arriving);
  for (Batch& batch : whole.arriving) batch.cost = seen_by_groups(budget, std::move(batch.cost));
  // Only the group's first pod replaces another, and so may take from the reserve.
  if (!old.empty() && changes.full_at > 0 && changes.kept + count_of(old) >= changes.full_at)
    for (std::size_t line = 0; line < whole.staying.size(); ++line)
      whole.staying[line] -=
          std::min({budget.lines()[line].reserve, old.front().cost[line], whole.arriving.front().cost[line]});
  return whole;
}

std::int64_t resolve(PodCount count, std::int64_t replicas, bool round_up) {
  return count.percent ? (count.value * replicas + (round_up ? 99 : 0)) / 100 : count.value;
}

}  // namespace

std::vector<Batch> first_of(std::vector<Batch> batches, std::int64_t count) {
  for (Batch& batch : batches) {
    batch.count = std::min(batch.count, count);
    count -= batch.count;
  }
  return batches;
}

std::vector<Batch> last_of(std::vector<Batch> batches, std::int64_t count) {
  std::reverse(batches.begin(), batches.end());
  batches = first_of(std::move(batches), count);
  std::reverse(batches.begin(), batches.end());
  return batches;
}

std::int64_t count_of(const std::vector<Batch>& batches) {
  std::int64_t count = 0;
  for (const Batch& batch : batches) count += batch.count;
  return count;
}

Amounts plus_all(Amounts sum, const std::vector<Batch>& batches) {
  for (const Batch& batch : batches) add_times(sum, batch.cost, batch.count);
  return sum;
}

Amounts positive_part(Amounts amounts) {
  for (Quantity& amount : amounts) amount = std::max(amount, Quantity());
  return amounts;
}

Amounts seen_by_groups(const Budget& budget, Amounts amounts) {
  for (std::size_t line = 0; line < amounts.size(); ++line)
    if (const auto& quota = budget.lines()[line].quota; !quota || !quota->is_shared()) amounts[line] = {};
  return amounts;
}

PodsMade make_pods(const Budget& budget, const PodChanges& changes, std::int64_t ceiling) {
  PodsMade outcome = make_one_by_one(budget, changes, ceiling);
  const std::optional<PodChanges> whole = whole_group(budget, changes, ceiling);
  if (!whole) return outcome;
  const PodsMade at_once = make_one_by_one(budget, *whole, 0);
  for (std::size_t line = 0; line < outcome.need.size(); ++line)
    outcome.need[line] = std::max(outcome.need[line], at_once.need[line]);
  if (!at_once.refusal) return outcome;
  const std::size_t line = at_once.refusal->line;
  outcome.made = 0;
  outcome.complete = false;
  outcome.refusal = {line, at_once.refusal->cost, whole->staying[line], true};
  return outcome;
}

Leeway leeway_of(const Workload& workload, std::int64_t replicas) {
  const Strategy& strategy = workload.strategy;
  if (strategy.type != Strategy::Type::rolling) return {.unavailable = replicas};
  Leeway leeway{resolve(strategy.max_surge, replicas, true),
                resolve(strategy.max_unavailable, replicas, workload.type == Workload::Type::daemon_set)};
  if (leeway.surge == 0 && leeway.unavailable == 0) leeway.unavailable = 1;
  return {std::min(leeway.surge, replicas), std::min(leeway.unavailable, replicas)};
}

}  // namespace allot::forecasting
