#include "quota/forecast/forecaster.h"

#include <algorithm>

#include "quota/forecast/messages/assessment.h"
#include "quota/forecast/model/companions.h"
#include "quota/forecast/model/gated_fields.h"
#include "quota/forecast/operators/findings.h"
#include "quota/forecast/operators/scripted.h"
#include "quota/forecast/rollout/assumed_objects.h"

namespace allot {
namespace {

using namespace forecasting;

const Workload* stored_version(const State& state, const Object& object) {
  return as<Workload>(state.find(object.resource, object.ns, object.name));
}

// Between its runs, a CronJob waits for nothing.
bool is_idle(const Owners& owners, const Workload& workload) {
  const auto& jobs = owners.children(workload);
  return workload.type == Workload::Type::cron_job && std::none_of(jobs.begin(), jobs.end(), [](const Object* child) {
           const auto* job = as<Workload>(child);
           return job != nullptr && !job->finished && !job->paused;
         });
}

Forecast assess(std::shared_ptr<Plan> plan) {
  const Assessment assessment(*plan);
  Forecast forecast = assessment.forecast();
  assessment.add_usage(forecast);
  forecast.plan = std::move(plan);
  return forecast;
}

// A Rollout's template changes with the Deployment that it names, so only its pods can tell whether it rolls.
void keep_new_rollout(Forecast& forecast) {
  if (!forecast.plan->template_changed && forecast.plan->workload.template_from.empty())
    forecast.rollout = Forecast::Rollout::none;
}

}  // namespace

Workload as_applied(Workload manifest, const Workload* stored) {
  if (stored == nullptr) return manifest;
  manifest.uid = stored->uid;
  if (!manifest.replicas) manifest.replicas = stored->replicas;
  if (manifest.revision.restart == 0) manifest.revision.restart = stored->revision.restart;
  manifest.succeeded = stored->succeeded;
  manifest.finished = stored->finished;
  manifest.updating = stored->updating;
  return manifest;
}

std::optional<Workload> as_workload(const Review& review) {
  if (!review.pod_spec || review.operation != Operation::create || review.object->owner) return std::nullopt;
  const PodSpec& spec = *review.pod_spec;
  if (spec.device_templates.empty() &&
      std::none_of(spec.volumes.begin(), spec.volumes.end(), [](auto& one) { return one.claim_template; }))
    return std::nullopt;
  Workload workload;
  static_cast<Object&>(workload) = *review.object;
  workload.type = Workload::Type::lone_pod;
  workload.pod_template = std::make_shared<const PodTemplate>(spec);
  return workload;
}

Forecaster::Forecaster(const ClusterFacts& facts) : facts_(facts), others_(facts) {
  for (const std::string& ns : facts.state.namespaces())
    if (!ns.empty()) others_.add_namespace(ns, stored_policy(facts, ns));
}

Forecast Forecaster::forecast(const Workload& workload) const {
  const Workload* stored = stored_version(facts_.state, workload);
  const Workload applied =
      with_template(facts_.state, without_gated_fields(facts_.state, as_applied(workload, stored)));
  if (!can_forecast(facts_.state, applied)) return {.findings = description_failure(applied)};
  std::optional<Workload> scripted;
  if (stored != nullptr && stored->custom) stored = &scripted.emplace(with_script_result(facts_.state, *stored));
  auto plan =
      std::make_shared<Plan>(facts_, stored_policy(facts_, applied.ns), Write::of(applied, stored), Measure::all_usage);
  plan->notices = find_gated_values(facts_.state, applied);
  others_.allow_for_others(*plan);
  Forecast forecast = assess(std::move(plan));
  keep_new_rollout(forecast);
  return forecast;
}

void Forecaster::assume(State& state, const Workload& workload, Forecast& forecast) {
  if (workload.type != Workload::Type::lone_pod) {
    Workload applied = without_gated_fields(state, as_applied(workload, stored_version(state, workload)));
    // A manifest that is doubted now must not pass later for a sign that its gate is on.
    applied.is_doubted = !find_gated_values(state, applied).empty();
    state.put(std::make_shared<Workload>(std::move(applied)));
  }
  if (!forecast.plan) return;
  Plan& plan = *forecast.plan;
  const Progress progress(plan);
  store_assumed_objects(state, plan, progress);
  plan.assumed_usage = progress.leaves_pods_alone() ? plan.stored.usage : progress.achieved();
  others_.note_assumed(plan, progress);
}

std::optional<Forecast> Forecaster::assume_companions(State& state, const Review& review) const {
  if (!may_have_companions(review)) return std::nullopt;
  CompanionForecast companions = forecast_companions(facts_, stored_policy(facts_, review.ns), review);
  for (ObjectPtr& object : companions.fitting) state.put(std::move(object));
  return std::move(companions.forecast);
}

void Forecaster::reassess(Forecast& forecast) const {
  if (!forecast.plan || forecast.plan->assumed_usage.empty()) return;
  Plan& plan = *forecast.plan;
  const Budget budget(facts_, stored_policy(facts_, plan.workload.ns), plan.workload.ns, false, &plan.workload);
  for (std::size_t line = 0; line < budget.lines().size(); ++line)
    plan.others.lasting[line] = budget.used()[line] - plan.assumed_usage[line];
  plan.count_group(facts_);
  others_.allow_for_others(plan);
  forecast = assess(std::move(forecast.plan));
  keep_new_rollout(forecast);
}

std::vector<StoredForecast> Forecaster::survey(const std::string& ns) const {
  const Policy policy = stored_policy(facts_, ns);
  std::vector<StoredForecast> found;
  facts_.state.for_each_workload(ns, [&](const Workload& stored) {
    if (stored.controlled) return;
    const Workload workload = with_template(facts_.state, stored);
    if (!can_forecast(facts_.state, workload) ||
        (workload.custom && Family(facts_, workload, false).has_own_workloads()))
      return;
    auto plan = std::make_shared<Plan>(facts_, policy, Write::none(workload), Measure::all_usage);
    others_.allow_for_others(*plan);
    Forecast forecast = assess(std::move(plan));
    const bool idle = is_idle(facts_.owners, workload);
    leave_out_findings(forecast.findings, Audience::status);
    if (idle && forecast.fit > 0)
      std::erase_if(forecast.findings, [](const Finding& finding) { return finding.rule == Rule::pods_wait; });
    // The CronJob's next run would wait.
    for (Finding& finding : forecast.findings)
      if (idle && finding.rule == Rule::pods_wait) finding.rule = Rule::cannot_recreate;
    found.push_back({{facts_.state.share(stored.resource, ns, stored.name), &stored}, std::move(forecast)});
  });
  return found;
}

std::vector<Demand> Forecaster::demands_of(const Object& refused) const {
  const Budget budget(facts_, stored_policy(facts_, refused.ns), refused.ns, true);
  Amounts cost = budget.cost(refused);
  if (const Object* stored = facts_.state.find(refused.resource, refused.ns, refused.name))
    add_times(cost, budget.cost(*stored), -1);
  std::vector<Demand> demands;
  for (std::size_t line = 0; line < cost.size(); ++line) {
    if (!cost[line].is_positive()) continue;
    demands.push_back(budget.demand(line, budget.used()[line] + cost[line]));
    demands.back().unmet = cost[line];
  }
  return demands;
}

}  // namespace allot
