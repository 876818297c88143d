#include "quota/forecast/forecaster.h"

#include <algorithm>
#include <tuple>

#include "admission/objects/limit_range.h"
#include "admission/objects/scale.h"
#include "limits/limit_range.h"
#include "quota/forecast/assessment.h"
#include "quota/forecast/tightening.h"
#include "quota/forecast/wording.h"
#include "quota/label_guard.h"

namespace allot {
namespace {

using namespace forecasting;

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

// Each container gets every default, and each claim and stored pod is measured under every key.
bool is_affordable(const Scene& scene, const Policy& policy, const Workload& workload) {
  constexpr std::size_t most_work = 200'000;
  const PodTemplate& pods = *workload.pod_template;
  std::size_t keys = scene.state.in(LimitRange::resource_name, workload.ns).size();
  for (const Standing& standing : *policy.standings) keys += standing.own.size();
  const std::size_t objects =
      1 + pods.claims.size() + pods.spec.volumes.size() + scene.state.in(Pod::resource_name, workload.ns).size() / 8;
  return limit_comparisons(scene.state, workload.ns, pods.spec) + keys * objects <= most_work;
}

Verdict judge_workload(const Scene& scene, const Workload& now, const Workload* old, bool may_deny) {
  if (now.shed_kib != 0 && (old == nullptr || asks_for_pods(now, *old)))
    return Verdict::warn(
        {{Rule::not_judged, "this is not forecast: the objects of its namespace are too large for allot to keep",
          Finding::Subject::of(now)}});
  if (!can_forecast(scene.state, now) || (old != nullptr && !asks_for_pods(now, *old))) return Verdict::allow();
  const Policy policy = stored_policy(scene, now.ns);
  for (const Workload* version : {&now, old})
    if (version != nullptr && version->pod_template && !is_affordable(scene, policy, *version))
      return Verdict::warn(
          {{Rule::not_judged, "this is not forecast: its template and its namespace's policy are too large",
            Finding::Subject::of(now)}});
  const Plan plan(scene, policy, now, old);
  const Assessment assessment(plan);
  Findings lines;
  for (const Finding& finding : assessment.forecast().findings)
    if (finding.rule != Rule::assumption) lines.push_back(finding);
  if (!may_deny || !assessment.deserves_denial()) return Verdict::warn(std::move(lines));
  // The API server shows one denial.
  Verdict verdict = Verdict::deny(std::move(lines));
  if (verdict.denials.size() > 1) {
    verdict.warnings.assign(verdict.denials.begin() + 1, verdict.denials.end());
    verdict.denials.resize(1);
  }
  return verdict;
}

Verdict judge_scale(const Scene& scene, const Scale& scale, const Scale* old_scale) {
  const Workload* stored = stored_version(scene.state, scale);
  if (stored == nullptr || (scale.uid && stored->uid && scale.uid != stored->uid)) return Verdict::allow();
  Workload old = *stored;
  if (old_scale != nullptr) old.replicas = old_scale->replicas;
  Workload now = *stored;
  now.replicas = scale.replicas;
  return judge_workload(scene, now, &old, false);
}

// Between its runs, a CronJob waits for nothing.
bool is_idle(const Owners& owners, const Workload& workload) {
  const auto& jobs = owners.children(workload);
  return workload.type == Workload::Type::cron_job && std::none_of(jobs.begin(), jobs.end(), [](const Object* child) {
           const auto* job = as<Workload>(child);
           return job != nullptr && !job->finished && !job->paused;
         });
}

}  // namespace

Forecast Forecaster::forecast(const Workload& workload) const {
  if (!can_forecast(scene_.state, workload)) return {};
  const Workload* stored = stored_version(scene_.state, workload);
  const Workload applied = as_applied(workload, stored);
  const Plan plan(scene_, stored_policy(scene_, applied.ns), applied, stored, true);
  const Assessment assessment(plan);
  Forecast forecast = assessment.forecast();
  if (!plan.template_changed) forecast.rollout = Forecast::Rollout::none;
  assessment.add_usage(forecast);
  assessment.add_changes(scene_.state, forecast);
  return forecast;
}

void Forecaster::assume(State& state, const Workload& workload, const Forecast& forecast) {
  state.put(std::make_shared<Workload>(as_applied(workload, stored_version(state, workload))));
  for (const ObjectPtr& object : forecast.removed) state.erase(object->resource, object->ns, object->name);
  for (const ObjectPtr& object : forecast.made) state.put(object);
}

std::vector<BlockedWorkload> Forecaster::blocked(std::string_view ns) const {
  const Policy policy = stored_policy(scene_, ns);
  std::vector<BlockedWorkload> found;
  for (const std::string_view resource : Workload::resource_names)
    for (const ObjectPtr& object : scene_.state.in(resource, ns)) {
      const auto* workload = as<Workload>(object);
      if (workload == nullptr || !can_forecast(scene_.state, *workload)) continue;
      Forecast forecast = Assessment(Plan(scene_, policy, *workload, workload)).forecast();
      const bool idle = is_idle(scene_.owners, *workload);
      std::erase_if(forecast.findings, [&](const Forecast::Finding& finding) {
        return finding.severity == Severity::warning && (idle || finding.rule != Rule::pods_wait);
      });
      if (!forecast.findings.empty()) found.push_back({{object, workload}, std::move(forecast)});
    }
  return found;
}

bool Forecaster::is_concerned(const Review& review) {
  if (!review.object || review.object->deleting) return false;
  if (const auto* scale = as<Scale>(review.object))
    return as<Scale>(review.old_object) == nullptr || scale->replicas > as<Scale>(review.old_object)->replicas;
  if (!review.subresource.empty()) return false;
  const auto* workload = as<Workload>(review.object);
  if (workload == nullptr) return as<Quota>(review.object) != nullptr || as<LimitRange>(review.object) != nullptr;
  const auto* old = as<Workload>(review.old_object);
  return !workload->controlled && (old == nullptr || asks_for_pods(*workload, *old));
}

Verdict Forecaster::judge(const Review& review) const {
  if (!is_concerned(review)) return Verdict::allow();
  if (const auto* scale = as<Scale>(review.object)) return judge_scale(scene_, *scale, as<Scale>(review.old_object));
  const auto* workload = as<Workload>(review.object);
  if (workload == nullptr) return Verdict::warn(tightening_warnings(scene_, review));
  const bool strict = find_label(scene_.state.namespace_labels(review.ns), workloads_label) == "strict";
  return judge_workload(scene_, *workload, as<Workload>(review.old_object), strict);
}

}  // namespace allot
