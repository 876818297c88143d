#include "quota/forecast/handler.h"

#include <fmt/core.h>
#include <algorithm>
#include <tuple>

#include "admission/kinds/cluster/limit_range.h"
#include "admission/kinds/workloads/scale.h"
#include "admission/policy/injector.h"
#include "admission/policy/workload_kind.h"
#include "quota/forecast/forecaster.h"
#include "quota/forecast/messages/assessment.h"
#include "quota/forecast/messages/raises.h"
#include "quota/forecast/model/companions.h"
#include "quota/forecast/model/injection.h"
#include "quota/forecast/namespace_move.h"
#include "quota/forecast/operators/findings.h"
#include "quota/forecast/operators/scripted.h"
#include "quota/forecast/tightening.h"
#include "quota/handlers/namespaces/label_guard.h"

namespace allot {
namespace {

using namespace forecasting;

// A scale-down, or an edit of labels or finalizers, is not worth a word.
bool asks_for_pods(const Workload& after, const Workload& old) {
  const auto shape = [](const Workload& one) { return std::tie(one.revision, one.strategy, one.first_ordinal); };
  const auto more_pods = [](const Workload& one) {
    std::int64_t sum = 0;
    if (one.custom)
      for (const PodGroup& group : one.custom->more_groups) sum += group.count;
    return sum;
  };
  return shape(after) != shape(old) || after.replicas.value_or(1) > old.replicas.value_or(1) ||
         after.completions > old.completions || more_pods(after) > more_pods(old) || (old.paused && !after.paused);
}

Verdict not_forecast(const Workload& workload, const std::string& why) {
  return Verdict::warn({{Rule::not_judged, "this is not forecast: " + why, Finding::Subject::of(workload)}});
}

// A quota in audit mode is silent to tenants.
Policy told_policy(const ClusterFacts& facts, const std::string& ns, const Autoscaler* written) {
  std::vector<QuotaView> views = facts.views(ns);
  std::erase_if(views, [](const QuotaView& one) { return one.root().division.mode == Mode::audit; });
  return {facts.state, std::make_shared<const std::vector<QuotaView>>(std::move(views)), written};
}

// The findings of the stored workload. They are worked out only if `forecast` has a risk that may have been told
// before.
Findings findings_before(const ClusterFacts& facts, const Policy& policy, const OtherWorkloads& others,
                         const Workload* old, const Forecast& forecast) {
  if (old == nullptr || !old->pod_template ||
      !(forecast.has(Rule::next_rollout) || forecast.has(Rule::autoscaler_maximum)))
    return {};
  Plan plan(facts, {policy.limit_ranges, policy.views}, Write::none(*old));
  others.allow_for_others(plan);
  return Assessment(plan).forecast().findings;
}

// Injectors and WorkloadKinds are advice, so a wrong one must not keep a workload out.
bool deserves_denial_on_facts(const ClusterFacts& facts, const Policy& policy, const Workload& after,
                              const Workload* old) {
  if (after.custom) return false;
  if (facts.state.in(Injector::resource_name, "").empty()) return true;
  State without_injectors;
  without_injectors.begin_excerpt(facts.state);
  without_injectors.drop_from_excerpt(Injector::resource_name);
  without_injectors.add_excerpt(facts.state, after.ns);
  const ClusterFacts bare{without_injectors, facts.settings, facts.held_back_slots, facts.owners, facts.views,
                          facts.reach,       facts.now};
  const Plan plan(bare, policy, Write::of(after, old));
  return Assessment(plan).deserves_denial();
}

Verdict judge_workload(const ClusterFacts& facts, const Workload& written, const Workload* old,
                       const Autoscaler* autoscaler, bool may_deny) {
  if (written.shed_kib != 0)
    return not_forecast(written, "the objects of its namespace are too large for allot to keep");
  const Workload after = with_template(facts.state, written);
  if (Findings failure = description_failure(after); !failure.empty()) return Verdict::warn(std::move(failure));
  std::optional<Workload> scripted;
  if (old != nullptr && old->custom && old->custom->input) {
    old = &scripted.emplace(with_script_result(facts.state, *old));
    if (!operator_asks_for_more(after, *old)) return Verdict::allow();
  }
  const Policy policy = told_policy(facts, after.ns, autoscaler);
  if (const std::optional<std::string> why = why_not_forecast(facts.state, after)) {
    const bool has_policy = !policy.views->empty() || !facts.state.in(LimitRange::resource_name, after.ns).empty();
    // A controlled workload is forecast as its controller.
    return has_policy && !after.controlled ? not_forecast(after, *why) : Verdict::allow();
  }
  for (const Workload* version : {&after, old})
    if (version != nullptr && version->pod_template && !is_affordable(facts, policy, *version))
      return not_forecast(after, "its template and its namespace's policy are too large");

  OtherWorkloads others(facts);
  const std::size_t left_out = others.add_neighbours_of(after, policy);
  Plan plan(facts, policy, Write::of(after, old));
  others.allow_for_others(plan);
  const Assessment assessment(plan);
  Forecast forecast = assessment.forecast();
  leave_out_findings(forecast.findings, Audience::writer, findings_before(facts, policy, others, old, forecast));
  if (!forecast.has_error() && !after.is_batch())
    for (const auto& [other, progress] :
         others.stranded_by(plan, plus(assessment.progress().achieved(), plan.stored.usage, -1)))
      if (progress.settled.complete) forecast.findings.push_back(stuck_rollout(*other, progress));
  Raises raises;
  raises.add(forecast.demands);
  raises.add(others.demands());
  raises.widen(forecast);

  Findings lines = std::move(forecast.findings);
  if (left_out > 0)
    lines.push_back({Rule::not_judged,
                     fmt::format("this forecast leaves out the pods still to come of {} of the namespace's workloads, "
                                 "which are too many or too large for one review. `allot status` counts them.",
                                 left_out),
                     Finding::Subject::of(after)});
  if (!may_deny || !assessment.deserves_denial() || lines.empty() || lines.front().mode != Mode::enforce ||
      !deserves_denial_on_facts(facts, policy, after, old))
    return Verdict::warn(std::move(lines));
  // The API server shows one denial.
  Verdict verdict = Verdict::deny({lines.front()});
  verdict.warnings.assign(lines.begin() + 1, lines.end());
  return verdict;
}

Verdict judge_scale(const ClusterFacts& facts, const Scale& scale, const Scale* old_scale) {
  const auto* stored = as<Workload>(facts.state.find(scale.resource, scale.ns, scale.name));
  if (stored == nullptr || (scale.uid && stored->uid && scale.uid != stored->uid)) return Verdict::allow();
  Workload old = *stored;
  if (old_scale != nullptr) old.replicas = old_scale->replicas;
  Workload after = *stored;
  after.replicas = scale.replicas;
  return asks_for_pods(after, old) ? judge_workload(facts, after, &old, nullptr, false) : Verdict::allow();
}

// The Rollouts that take their template from a Deployment, or the workload that an autoscaler targets.
Findings judge_dependents(const ClusterFacts& facts, const Object& written) {
  constexpr std::size_t most = 4;
  std::vector<const Workload*> dependents = dependents_of(facts, written);
  dependents.resize(std::min(dependents.size(), most));
  Findings all;
  for (const Workload* stored : dependents) {
    const Workload old = with_template(facts.state, *stored);
    Workload after = old;
    if (const auto* source = as<Workload>(&written)) {
      after.pod_template = source->pod_template;
      after.revision = source->revision;
      after.template_from.clear();
    }
    append(all, judge_workload(facts, after, &old, as<Autoscaler>(&written), false).warnings);
  }
  return all;
}

// Warns of an Injector or a WorkloadKind that is one too many.
Findings judge_number(const State& state, const Object& written) {
  const bool is_injector = written.resource == Injector::resource_name;
  if (!is_injector && written.resource != WorkloadKind::resource_name) return {};
  const std::size_t most = is_injector ? max_injectors : WorkloadKind::max_kinds;
  const bool is_stored = state.find(written.resource, "", written.name) != nullptr;
  if (state.in(written.resource, "").size() < most + (is_stored ? 1 : 0)) return {};
  return {{Rule::no_effect,
           fmt::format("allot reads only the first {} {} by name, and there are more", most,
                       is_injector ? "Injectors" : "WorkloadKinds"),
           Finding::Subject::of(written)}};
}

}  // namespace

bool needs_forecast(const Review& review) {
  if (!review.object || review.object->deleting) return false;
  if (may_have_companions(review) || is_relabelling(review)) return true;
  if (review.pod_spec) return review.subresource.empty() && as_workload(review).has_value();
  if (const auto* scale = as<Scale>(review.object))
    return as<Scale>(review.old_object) == nullptr || scale->replicas > as<Scale>(review.old_object)->replicas;
  if (!review.subresource.empty()) return false;
  if (const auto* autoscaler = as<Autoscaler>(review.object)) {
    const auto terms = [](const Autoscaler& one) {
      return std::tie(one.target_kind, one.target_name, one.least, one.most, one.is_paused);
    };
    return as<Autoscaler>(review.old_object) == nullptr ||
           terms(*as<Autoscaler>(review.old_object)) != terms(*autoscaler);
  }
  const auto* workload = as<Workload>(review.object);
  if (workload == nullptr) return as<Quota>(review.object) != nullptr || as<LimitRange>(review.object) != nullptr;
  const auto* old = as<Workload>(review.old_object);
  return !workload->controlled &&
         (old == nullptr || asks_for_pods(*workload, *old) || old->template_from != workload->template_from ||
          old->template_kind != workload->template_kind || old->scale_down != workload->scale_down);
}

Verdict judge_forecast(const ClusterFacts& facts, const Review& review) {
  if (review.ns.empty() && review.object && review.is_write() && !needs_forecast(review))
    return Verdict::warn(judge_number(facts.state, *review.object));
  if (!needs_forecast(review)) return Verdict::allow();
  if (is_relabelling(review)) return Verdict::warn(move_warnings(facts, review));
  if (may_have_companions(review))
    return Verdict::warn(forecast_companions(facts, told_policy(facts, review.ns, nullptr), review).forecast.findings);
  if (const auto pod = as_workload(review)) return judge_workload(facts, *pod, nullptr, nullptr, false);
  if (const auto* scale = as<Scale>(review.object)) return judge_scale(facts, *scale, as<Scale>(review.old_object));
  if (as<Autoscaler>(review.object) != nullptr) return Verdict::warn(judge_dependents(facts, *review.object));
  const auto* workload = as<Workload>(review.object);
  if (workload == nullptr) return Verdict::warn(tightening_warnings(facts, review));
  const bool strict = find_label(facts.state.namespace_labels(review.ns), workloads_label) == "strict";
  Verdict verdict = judge_workload(facts, *workload, as<Workload>(review.old_object), nullptr, strict);
  append(verdict.warnings, judge_dependents(facts, *workload));
  return verdict;
}

}  // namespace allot
