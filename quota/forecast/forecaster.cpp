#include "quota/forecast/forecaster.h"

#include <algorithm>
#include <tuple>

#include "admission/objects/scale.h"
#include "quota/forecast/assessment.h"
#include "quota/forecast/tightening.h"
#include "quota/forecast/wording.h"
#include "quota/label_guard.h"

namespace allot {
namespace {

using namespace forecasting;
using Finding = Forecast::Finding;

const Workload* stored_version(const State& state, const Object& object) {
  return as<Workload>(state.find(object.resource, object.ns, object.name));
}

// `kubectl apply` leaves alone what a manifest does not mention, such as the replicas that an autoscaler set.
Workload as_applied(Workload manifest, const Workload* stored) {
  if (stored == nullptr) return manifest;
  manifest.uid = stored->uid;
  if (!manifest.replicas) manifest.replicas = stored->replicas;
  if (manifest.revision.restart == 0) manifest.revision.restart = stored->revision.restart;
  manifest.succeeded = stored->succeeded;
  manifest.finished = stored->finished;
  return manifest;
}

// A scale-down, or an edit of labels or finalizers, is not worth a word.
bool asks_for_pods(const Workload& now, const Workload& old) {
  const auto shape = [](const Workload& one) { return std::tie(one.revision, one.strategy, one.first_ordinal); };
  return shape(now) != shape(old) || now.replicas.value_or(1) > old.replicas.value_or(1) ||
         now.completions > old.completions || (old.paused && !now.paused);
}

Verdict judge_workload(const ForecastSources& sources, const Workload& now, const Workload* old, bool may_deny) {
  if (!can_forecast(sources.state, now) || (old != nullptr && !asks_for_pods(now, *old))) return Verdict::allow();
  const Plan plan(sources, stored_policy(sources, now.ns), now, old);
  const Assessment assessment(plan);
  std::vector<std::string> lines;
  for (const Finding& finding : assessment.forecast().findings)
    if (finding.topic != Finding::Topic::assumption) lines.push_back(about(now, finding.message));
  if (!may_deny || !assessment.deserves_denial()) return Verdict::warn(std::move(lines));
  // The API server shows one denial.
  Verdict verdict = Verdict::deny(std::move(lines));
  if (verdict.denials.size() > 1) {
    verdict.warnings.assign(verdict.denials.begin() + 1, verdict.denials.end());
    verdict.denials.resize(1);
  }
  return verdict;
}

Verdict judge_scale(const ForecastSources& sources, const Scale& scale, const Scale* old_scale) {
  const Workload* stored = stored_version(sources.state, scale);
  if (stored == nullptr || (scale.uid && stored->uid && scale.uid != stored->uid)) return Verdict::allow();
  Workload old = *stored;
  if (old_scale != nullptr) old.replicas = old_scale->replicas;
  Workload now = *stored;
  now.replicas = scale.replicas;
  return judge_workload(sources, now, &old, false);
}

// Between its runs, a CronJob waits for nothing.
bool is_idle(const Owners& owners, const Workload& workload) {
  const auto& jobs = owners.children(workload.uid);
  return workload.type == Workload::Type::cron_job && std::none_of(jobs.begin(), jobs.end(), [](const Object* child) {
           const auto* job = as<Workload>(child);
           return job != nullptr && !job->finished && !job->paused;
         });
}

}  // namespace

Forecast Forecaster::forecast(const Workload& workload) const {
  if (!can_forecast(state_, workload)) return {};
  const Workload* stored = stored_version(state_, workload);
  const Workload applied = as_applied(workload, stored);
  const Plan plan(sources_, stored_policy(sources_, applied.ns), applied, stored, true);
  const Assessment assessment(plan);
  Forecast forecast = assessment.forecast();
  if (!plan.template_changed) forecast.rollout = Forecast::Rollout::none;
  assessment.add_usage(forecast);
  assessment.add_changes(state_, forecast);
  return forecast;
}

void Forecaster::assume(const Workload& workload, const Forecast& forecast) {
  state_.put(std::make_shared<Workload>(as_applied(workload, stored_version(state_, workload))));
  for (const ObjectPtr& object : forecast.removed) state_.erase(object->resource, object->ns, object->name);
  for (const ObjectPtr& object : forecast.made) state_.put(object);
}

std::vector<BlockedWorkload> Forecaster::blocked(std::string_view ns) const {
  const Policy policy = stored_policy(sources_, ns);
  std::vector<BlockedWorkload> found;
  for (const std::string_view resource : Workload::resource_names)
    for (const ObjectPtr& object : state_.in(resource, ns)) {
      const auto* workload = as<Workload>(object);
      if (workload == nullptr || !can_forecast(state_, *workload)) continue;
      Forecast forecast = Assessment(Plan(sources_, policy, *workload, workload)).forecast();
      const bool idle = is_idle(owners_, *workload);
      std::erase_if(forecast.findings, [&](const Finding& finding) {
        return finding.severity == Finding::Severity::warning && (idle || finding.topic != Finding::Topic::pods);
      });
      if (!forecast.findings.empty()) found.push_back({{object, workload}, std::move(forecast)});
    }
  return found;
}

Verdict Forecaster::judge(const Review& review) const {
  if (!review.object || review.object->deleting) return Verdict::allow();
  if (const auto* scale = as<Scale>(review.object)) return judge_scale(sources_, *scale, as<Scale>(review.old_object));
  if (!review.subresource.empty()) return Verdict::allow();
  const auto* workload = as<Workload>(review.object);
  if (workload == nullptr) return Verdict::warn(tightening_warnings(sources_, review));
  const bool strict = find_label(state_.namespace_labels(review.ns), workloads_label) == "strict";
  return judge_workload(sources_, *workload, as<Workload>(review.old_object), strict);
}

}  // namespace allot
