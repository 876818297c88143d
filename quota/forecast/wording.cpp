#include "quota/forecast/wording.h"

#include <fmt/core.h>

#include <algorithm>

#include "admission/base/text.h"

namespace allot::forecasting {
namespace {

std::string title(const Budget::Line& line) {
  return line.quota->short_title() + (line.per_namespace ? ", for each namespace," : "");
}

// In the units that the quota's author chose.
std::string amount(const Budget::Line& line, const Quantity& value) {
  return line.hard.is_zero() ? value.to_string() : value.in_format(line.hard.format()).to_string();
}

std::string say_free(const Budget::Line& line, const Quantity& used) {
  return fmt::format(
      "{} has {} of {} free{}", title(line), amount(line, free_of(line.hard, used)), line.hard.to_string(),
      line.kept.is_positive() ? fmt::format(" ({} is kept for the floors of other shares)", amount(line, line.kept))
                              : "");
}

// "q to 5 (also pods to 7, pods in quota r to 9)": the binding line, then every other that would bind next.
std::string say_raise(const Budget& budget, std::size_t binding, const Amounts& need) {
  const std::vector<Budget::Line>& lines = budget.lines();
  std::vector<std::string> more;
  for (std::size_t index = 0; index < lines.size(); ++index) {
    const Budget::Line& line = lines[index];
    if (index == binding || !budget.exceeds(index, need)) continue;
    const std::string where = line.quota == lines[binding].quota ? "" : " in " + title(line);
    more.push_back(fmt::format("{}{} to {}", line.key, where, amount(line, need[index])));
  }
  return fmt::format("{} to {}{}", lines[binding].quota->name, amount(lines[binding], need[binding]),
                     more.empty() ? "" : fmt::format(" (also {})", join(more, ", ")));
}

std::string say_no_room(const Plan& plan, const Walk::Refusal& refusal, const Amounts& need) {
  const Budget::Line& line = plan.budget.lines()[refusal.line];
  const std::string each = fmt::format("each needs {}={}", line.key, refusal.cost.to_string());
  const std::string fix = say_raise(plan.budget, refusal.line, need);
  if (refusal.cost > line.hard)
    return fmt::format("{}, more than the {} that {} allows in all. Raise {}.", each, line.hard.to_string(),
                       title(line), fix);
  const bool uses_some = plan.others[refusal.line] != plan.budget.used()[refusal.line];
  return fmt::format("{}, and {}{}. {}Raise {}.", each, say_free(line, plan.others[refusal.line]),
                     uses_some ? ", counting what it holds now" : "",
                     plan.workload.is_batch() ? "Pods will wait their turn. " : "", fix);
}

// The least maxUnavailable with which the rollout completes. It does with all of them.
std::int64_t least_unavailable(const Plan& plan, const Course& course) {
  const std::int64_t replicas = plan.wanted.pods;
  std::int64_t low = 1;
  for (std::int64_t high = replicas; low < high;) {
    const std::int64_t middle = low + (high - low) / 2;
    if (walk(plan.budget, course, lowest_ceiling(replicas, middle)).complete) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

}  // namespace

std::string say_fit(const Plan& plan, std::int64_t fit) {
  return fmt::format("{} of {} replicas fit{}", fit, plan.wanted.pods,
                     plan.wanted.nodes_unknown ? " (no Nodes are known, so one pod is assumed)" : "");
}

std::vector<std::string> say_why_short(const Plan& plan, const Walk& outcome, const Amounts& need) {
  std::vector<std::string> reasons = plan.faults;
  if (plan.no_replica_set) {
    const Budget::Line& line = plan.budget.lines()[*plan.no_replica_set];
    const Quantity& used = plan.others[*plan.no_replica_set];
    reasons.push_back(fmt::format("its new ReplicaSet needs {}=1, and {}. Raise {} to {}.", line.key,
                                  say_free(line, used), line.quota->name, amount(line, used + Quantity(1))));
  }
  if (outcome.refusal) reasons.push_back(say_no_room(plan, *outcome.refusal, need));
  return reasons;
}

std::string say_why_stuck(const Plan& plan, const Course& course, const Walk& outcome) {
  if (!outcome.refusal) return {};
  const Walk::Refusal& refusal = *outcome.refusal;
  const Budget::Line& line = plan.budget.lines()[refusal.line];
  std::string fix = "Raise";
  if (plan.workload.type != Workload::Type::stateful_set)
    fix = fmt::format("Set {}maxUnavailable: {} or raise",
                      plan.workload.type == Workload::Type::daemon_set ? "maxSurge: 0 and " : "",
                      least_unavailable(plan, course));
  return fmt::format("it needs {}={} more, and {}. {} {}.", line.key, refusal.cost.to_string(),
                     say_free(line, refusal.used), fix, say_raise(plan.budget, refusal.line, outcome.need));
}

}  // namespace allot::forecasting
