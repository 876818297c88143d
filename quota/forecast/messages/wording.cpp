#include "quota/forecast/messages/wording.h"

#include <fmt/core.h>

#include <algorithm>

#include "quota/charge/pools.h"
#include "quota/forecast/messages/raises.h"
#include "quota/forecast/model/companions.h"

namespace allot::forecasting {
namespace {

using Type = Workload::Type;

std::string title(const Budget::Line& line) {
  if (line.cap != nullptr) return fmt::format("{}, for {},", line.quota->short_title(), line.cap->say(line.value));
  return line.quota->short_title() + (line.per_namespace ? ", for each namespace," : "");
}

// In the units that the quota's author chose.
std::string amount(const Budget::Line& line, const Quantity& value) {
  return line.hard.is_zero() ? value.to_string() : value.in_format(line.hard.format()).to_string();
}

std::string say_way_out_of_pool(const Plan& plan, const Budget::Line& line) {
  const std::string& name = line.metering->meters()[line.meter].key.pool;
  for (const Quota::Pool& pool : line.metering->pools())
    if (const std::string way = pool.name == name ? how_to_avoid(pool) : "";
        !way.empty() && plan.model.pod.node_name->empty())
      return " " + way;
  return {};
}

// Whether the workload really holds some of that line. Objects that an earlier forecast assumed do not exist yet.
bool holds_some(const Plan& plan, std::size_t line) {
  Quantity held = plan.stored.usage[line];
  const std::string prefix = assumed_name_prefix(plan.workload);
  for (const ObjectPtr& object : plan.stored.dropped)
    if (object->name.starts_with(prefix)) held -= plan.budget.cost(*object)[line];
  return held.is_positive();
}

// `lead_in` ends in "Raise " or the like, and `caution` follows the advice.
Finding with_raise(const Plan& plan, std::size_t binding, const std::string& lead_in, std::vector<Demand> demands,
                   const std::string& caution = "") {
  const Budget::Line& line = plan.budget.lines()[binding];
  std::stable_partition(demands.begin(), demands.end(), [&](const Demand& one) { return one.line == line.id; });
  Finding reason = reason_about(line, lead_in + say_raise(demands) + "." + caution + say_way_out_of_pool(plan, line));
  reason.raise = std::move(demands);
  return reason;
}

std::string say_pending(const Plan& plan, std::size_t line) {
  return plan.others.pending[line].is_positive() ? ", once other workloads have their pods" : "";
}

Finding say_no_room(const Plan& plan, const PodsMade::Refusal& refusal, const std::vector<Demand>& demands,
                    bool waits) {
  const Budget::Line& line = plan.budget.lines()[refusal.line];
  const std::string& pool = line.metering->meters()[line.meter].key.pool;
  const std::string who = plan.workload.type == Type::lone_pod             ? "they need"
                          : pool.empty() || plan.sets.front().node.empty() ? "each needs"
                                                                           : "each on pool " + pool + " needs";
  const std::string each =
      fmt::format("{} {}{}={}", who, plan.workload.custom ? "at least " : "", line.key, refusal.cost.to_string());
  if (refusal.is_of_group && plan.group_size > 1)
    return with_raise(
        plan, refusal.line,
        fmt::format("its group of {} pods starts whole or not at all: {}, and {}. {}Raise ", plan.group_size, each,
                    say_free(line, plan.others.lasting[refusal.line]), waits ? will_wait : ""),
        demands);
  if (refusal.cost > line.hard)
    return with_raise(
        plan, refusal.line,
        fmt::format("{}, more than the {} that {} allows in all. Raise ", each, line.hard.to_string(), title(line)),
        demands);
  const bool counts_own = holds_some(plan, refusal.line) && plan.others.lasting[refusal.line] <= line.hard;
  return with_raise(plan, refusal.line,
                    fmt::format("{}, and {}{}{}. {}Raise ", each, say_free(line, plan.others.lasting[refusal.line]),
                                counts_own ? ", counting what it holds now" : "", say_pending(plan, refusal.line),
                                waits ? will_wait : ""),
                    demands);
}

// The least maxUnavailable with which the rollout completes. A rollout always completes if all pods may be down.
std::int64_t least_unavailable(const Plan& plan, const PodChanges& changes) {
  const std::int64_t replicas = plan.wanted.pods;
  std::int64_t low = 1;
  for (std::int64_t high = replicas; low < high;) {
    const std::int64_t middle = low + (high - low) / 2;
    if (make_pods(plan.budget, changes, lowest_ceiling(replicas, middle)).complete) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

}  // namespace

Finding reason_about(const Budget::Line& line, std::string message) {
  return {.message = std::move(message),
          .quota = line.quota->ref(),
          .key = line.key,
          .mode = line.metering->root().division.mode};
}

std::string say_fit(const Plan& plan, std::int64_t fit) {
  const Wanted& wanted = plan.wanted;
  if (plan.workload.type == Type::lone_pod) return "it cannot start, since its claims cannot be made";
  std::string why;
  if (wanted.raised)
    why = wanted.is_held ? " (" + wanted.autoscaler + " is paused at that number)"
                         : " (the minimum of " + wanted.autoscaler + ")";
  if (wanted.nodes_unknown) why = " (no Nodes are known, so one pod is assumed)";
  return fmt::format("{} of {} replicas fit{}", fit, wanted.pods, why);
}

std::string say_free(const Budget::Line& line, const Quantity& used) {
  std::string why;
  if (used - line.kept > line.hard)
    why = fmt::format(" ({} is in use)", amount(line, used - line.kept));
  else if (line.reserve.is_positive())
    why = fmt::format(" ({} is its reserve, for pods that replace others{})", amount(line, line.reserve),
                      line.kept > line.reserve ? ", and the rest is kept for floors" : "");
  else if (line.kept.is_positive())
    why = fmt::format(" ({} is kept for the floors of other shares)", amount(line, line.kept));
  return fmt::format("{} has {} of {} free{}", title(line), amount(line, free_of(line.hard, used)),
                     line.hard.to_string(), why);
}

Findings say_why_short(const Plan& plan, const PodsMade& outcome, std::optional<std::size_t> prerequisite_refused_by,
                       const std::vector<Demand>& demands, bool waits) {
  Findings reasons;
  for (const std::string& fault : plan.faults) reasons.push_back({.message = fault});
  if (prerequisite_refused_by) {
    const Budget::Line& line = plan.budget.lines()[*prerequisite_refused_by];
    reasons.push_back(
        with_raise(plan, *prerequisite_refused_by,
                   fmt::format("its new {} needs {}=1, and {}. Raise ", kind_of_made_object(*plan.prerequisite.object),
                               line.key, say_free(line, plan.others.lasting[*prerequisite_refused_by])),
                   demands));
  }
  if (outcome.refusal) reasons.push_back(say_no_room(plan, *outcome.refusal, demands, waits));
  return reasons;
}

Finding say_why_stuck(const Plan& plan, const PodChanges& changes, const PodsMade& outcome,
                      const std::vector<Demand>& demands) {
  if (!outcome.refusal) return {};
  const PodsMade::Refusal& refusal = *outcome.refusal;
  const Budget::Line& line = plan.budget.lines()[refusal.line];
  std::string fix = "Raise ";
  std::string caution;
  if (plan.takes_over) {
    caution = fmt::format(" Deployment {} keeps its pods until new ones are ready.", plan.workload.template_from);
  } else if (outcome.at_stage) {
    caution = " Its strategy keeps old pods beside the new ones.";
  } else if (plan.workload.type != Type::stateful_set && !plan.workload.custom &&
             plan.workload.strategy.steps.empty()) {
    const std::int64_t unavailable = least_unavailable(plan, changes);
    fix = fmt::format("Set {}maxUnavailable: {} or raise ",
                      plan.workload.type == Type::daemon_set ? "maxSurge: 0 and " : "", unavailable);
    if (unavailable >= plan.wanted.pods) caution = " The first takes its last pod down.";
    if (line.quota->is_shared() && !line.per_namespace && line.reserve < refusal.cost && !refusal.is_of_group)
      caution +=
          fmt::format(" A reserve of {}={} would keep that room for rollouts.", line.key, refusal.cost.to_string());
  }
  const std::string needs = refusal.is_of_group && plan.group_size > 1
                                ? fmt::format("its new group of {} pods starts whole or not at all: each needs {}={}",
                                              plan.group_size, line.key, refusal.cost.to_string())
                                : fmt::format("it needs {}={} more", line.key, refusal.cost.to_string());
  return with_raise(
      plan, refusal.line,
      fmt::format("{}, and {}{}. {}", needs, say_free(line, refusal.used), say_pending(plan, refusal.line), fix),
      demands, caution);
}

Finding say_why_it_stops(const Plan& plan, std::size_t line, const std::vector<Demand>& demands) {
  const Budget::Line& limit = plan.budget.lines()[line];
  const bool is_job = plan.workload.type == Type::job;
  const Quantity& histories = plan.others.growth.kept_jobs[line];
  const Quantity lasting = plan.others.lasting[line] - plan.others.of_jobs[line] + histories;
  return with_raise(plan, line,
                    fmt::format("{}, so {} {} need {}={}, and {}. {} or raise ",
                                is_job ? "finished pods still count" : "finished Jobs are kept", plan.leftovers.runs,
                                is_job ? "completions" : "runs", limit.key, amount(limit, plan.leftovers.cost[line]),
                                say_free(limit, lasting) +
                                    (histories.is_positive() ? " once the other CronJobs have their histories" : ""),
                                is_job ? "Lower completions" : "Lower successfulJobsHistoryLimit"),
                    demands);
}

std::vector<Demand> demands_for(const Plan& plan, const Amounts& need) {
  std::vector<Demand> demands;
  for (std::size_t line = 0; line < need.size(); ++line) {
    if (!plan.budget.lines()[line].quota || !need[line].is_positive()) continue;
    demands.push_back(plan.budget.demand(line, need[line]));
    // The largest possible headroom keeps Raises from adding another rollout's.
    demands.back().headroom = need[line];
  }
  return demands;
}

Finding finding_of(const Plan& plan, Severity severity, Rule rule, const std::string& head, Finding reason) {
  reason.rule = rule;
  reason.severity = severity;
  reason.subject = Finding::Subject::of(plan.workload);
  reason.message = head + reason.message + (rule == Rule::assumption ? "" : plan.model.remarks);
  return reason;
}

}  // namespace allot::forecasting
