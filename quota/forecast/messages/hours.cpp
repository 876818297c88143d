#include "quota/forecast/messages/hours.h"

#include <fmt/core.h>

#include <algorithm>

#include "quota/ledger/hours.h"

namespace allot::forecasting {
namespace {

struct HoursObjection {
  std::int64_t fit = 0;  // Of the pods to make.
  bool only_waits = false;
  std::string message;
};

std::optional<HoursObjection> object_to_hours(const Workload& workload, const Charge& pod, const Quantity& each,
                                              std::int64_t count, const Quota& quota, const HoursView& budget) {
  const std::optional<std::chrono::seconds> lifetime = lifetime_of(pod);
  if (!lifetime && !budget.meters_without_deadline)
    return HoursObjection{.message = fmt::format(
                              "{} has a budget of hours for {}, so each pod needs an activeDeadlineSeconds. {}",
                              quota.short_title(), budget.key,
                              workload.is_batch() || workload.custom
                                  ? "Set it in the pod's template: a Job's own deadline is not its pods'."
                                  : fmt::format("A {} cannot set one, so the budget needs withoutDeadline: Meter, or a "
                                                "quota with the scope Terminating.",
                                                workload.kind()))};
  const Milli needed = lifetime ? to_milli(each * lifetime->count()) : 0;
  if (lifetime ? needed * static_cast<Milli>(count) <= budget.left() : budget.left() > 0) return std::nullopt;
  const bool only_waits = workload.is_batch() && needed <= budget.hard && budget.hard > 0;
  return HoursObjection{
      lifetime ? static_cast<std::int64_t>(budget.left() / needed) : 0, only_waits,
      fmt::format("{}{} has {} hours of {} left ({}). {}",
                  lifetime ? fmt::format("each commits {} hours, and ", hours_text(needed)) : "", quota.short_title(),
                  hours_text(budget.left()), budget.key, say_hours(budget),
                  lifetime ? "Shorten activeDeadlineSeconds, or raise hours.hard." : "Raise hours.hard.")};
}

}  // namespace

void add_hours_findings(const Plan& plan, std::span<const QuotaView> views, const State& state, Forecast& forecast) {
  const std::int64_t to_make = forecast.replicas - plan.stored.kept;
  if (to_make <= 0 || plan.workload.type == Workload::Type::lone_pod) return;
  Charge pod(plan.model.pod);
  pod.copies = 1;
  for (const QuotaView& view : views)
    for (const LevelView& level : view.path)
      for (const HoursView& budget : level.hours) {
        const Quantity each = view.metering->measure(pod, state)[budget.meter];
        const std::optional<HoursObjection> objection =
            each.is_positive() ? object_to_hours(plan.workload, pod, each, to_make, *level.quota, budget)
                               : std::nullopt;
        if (!objection) continue;
        const std::int64_t fit = plan.stored.kept + objection->fit;
        forecast.fit = std::min(forecast.fit, fit);
        forecast.findings.push_back(
            {.rule = objection->only_waits ? Rule::pods_wait : Rule::pods_do_not_fit,
             .message = fmt::format("{} of {} pods fit: {}", fit, forecast.replicas, objection->message),
             .subject = Finding::Subject::of(plan.workload),
             .quota = level.quota->ref(),
             .key = budget.key,
             .mode = view.root().division.mode,
             .severity = objection->only_waits ? Severity::warning : Severity::error});
      }
}

}  // namespace allot::forecasting
